package catalog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"crux/internal/project"
)

// SetEnabled enables or disables a script for this user. It does not change the script's file.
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
	if err != nil {
		return false
	}
	_, err = os.Lstat(path)
	return err == nil
}

// disabledMarkerPath returns the path of the empty file that marks a script as disabled. Each script has its
// own marker, so two concurrent commands cannot undo each other's change.
func disabledMarkerPath(script Script) (string, error) {
	dir, err := Dir()
	owner := string(script.Origin)
	if script.Origin == Project {
		owner += "-" + project.Key(filepath.Dir(script.Path))
	}
	return filepath.Join(dir, "disabled", owner+"-"+fileStem(script.Path)), err
}
