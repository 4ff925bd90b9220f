package catalog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"crux/internal/project"
)

// SetEnabled switches a script on or off for this user, and leaves its file as it is.
func SetEnabled(script Script, enabled bool) error {
	path, err := disabledMarkerPath(script)
	if err != nil {
		return err
	}
	if enabled {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o600)
}

func isDisabled(script Script) bool {
	path, err := disabledMarkerPath(script)
	if err == nil {
		_, err = os.Lstat(path)
	}
	return err == nil
}

// disabledMarkerPath is the empty file that disables a script. With one for each, two
// commands at once cannot undo each other.
func disabledMarkerPath(script Script) (string, error) {
	dir, err := Dir()
	owner := string(script.Origin)
	if script.Origin == Project {
		owner += "-" + project.Key(filepath.Dir(script.Path))
	}
	return filepath.Join(dir, "disabled", owner+"-"+fileStem(script.Path)), err
}
