package catalog

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crux/internal/fileutil"
)

// TakenError means that the user has a script of a name already.
type TakenError struct {
	// Scripts have that name. Each outranks those before it.
	Scripts []Script
}

func (e *TakenError) Error() string {
	return fmt.Sprintf("you have a script named %s already, in %s", e.Scripts[0].ShortName, strings.Join(Paths(e.Scripts), " and "))
}

// CheckFree gives a *TakenError if any file of the user's holds a script of the name.
func CheckFree(name string) error {
	dir, err := Dir()
	if err != nil {
		return err
	}
	scripts, err := loadFolder(dir, User)
	scripts = slices.DeleteFunc(scripts, func(s Script) bool { return s.ShortName != name })
	if len(scripts) > 0 {
		return &TakenError{scripts}
	}
	return err
}

// Put stores a source as a new script of the user's, and enables it. It replaces
// nothing, and does not check the source.
func Put(name, source string) (Script, error) {
	if err := CheckName(name); err != nil {
		return Script{}, err
	}
	dir, err := Dir()
	if err != nil {
		return Script{}, err
	}
	if listed := declaredName(source, name); listed != name {
		return Script{}, fmt.Errorf("it would be listed as %q; write its name out, as short_name = %q", listed, name)
	}
	if err := CheckFree(name); err != nil {
		return Script{}, err
	}
	script := Script{ShortName: name, Origin: User, Path: filepath.Join(dir, name+".lua"), Enabled: true, Active: true, Source: source}
	if _, err := os.Lstat(script.Path); err == nil {
		return Script{}, fmt.Errorf("%s holds the connector %s; rename that file to %[2]s.lua", script.Path, Read(script.Path, User).ShortName)
	}
	if err := WriteFile(script.Path, source, 0o600); err != nil {
		return Script{}, err
	}
	return script, SetEnabled(script, true)
}

// Rewrite writes a script's source to its file in one step, after keeping a copy
// of what was there. It does not check the source.
func Rewrite(script Script) (backups []string, err error) {
	backups = []string{}
	old := Read(script.Path, script.Origin)
	mode := fs.FileMode(0o600)
	path := script.Path
	if info, err := os.Stat(path); err == nil {
		if old.Source == script.Source {
			return backups, nil
		}
		backup, err := backUp(old)
		if err != nil {
			return backups, err
		}
		backups = append(backups, backup)
		if script.Origin == Project {
			mode = info.Mode().Perm() // others read it too
		} else if path, err = filepath.EvalSymlinks(path); err != nil { // a link into the user's dotfiles stays one
			return backups, err
		}
	}
	return backups, WriteFile(path, script.Source, mode)
}

// Remove deletes one of the user's scripts, and returns where it kept a copy.
func Remove(script Script) (backup string, err error) {
	switch script.Origin {
	case BuiltIn:
		return "", fmt.Errorf("%s is built in, and cannot be removed; run `crux connectors disable %[1]s`", script.ShortName)
	case Project:
		return "", fmt.Errorf("%s is the project's; delete %s, or run `crux connectors disable %[1]s`", script.ShortName, script.Path)
	}
	if backup, err = reserveBackupPath(script); err != nil {
		return "", err
	}
	// Moving spares even a file that cannot be read.
	if err := os.Rename(script.Path, backup); err != nil {
		_ = os.Remove(backup) // it is empty
		return "", err
	}
	return backup, SetEnabled(script, true)
}

// Reset enables the built-in of a name, or each if the name is "", and removes the
// user's scripts that replace it. It returns where it kept those. Unless agreed is
// nil, it holds the paths of all that may go.
func Reset(name string, confirmed []string) (backups []string, err error) {
	name = strings.TrimPrefix(name, "lua:")
	scripts, err := loadAll("")
	if err != nil {
		return nil, err
	}
	if name != "" && !IsBuiltIn(name) {
		return nil, fmt.Errorf("%w %q among the built-ins; `crux connectors remove` takes away one of your own", ErrUnknown, name)
	}
	scripts = slices.DeleteFunc(scripts, func(s Script) bool { return !IsBuiltIn(s.ShortName) || name != "" && s.ShortName != name })
	for _, script := range scripts {
		if script.Origin == User && confirmed != nil && !slices.Contains(confirmed, script.Path) {
			return nil, fmt.Errorf("nothing was reset, since that would now remove %s too", script.Path)
		}
	}
	backups = []string{}
	for _, script := range scripts {
		if script.Origin == User {
			backup, err := Remove(script)
			if err != nil {
				return backups, err
			}
			backups = append(backups, backup)
		} else if err := SetEnabled(script, true); err != nil {
			return backups, err
		}
	}
	return backups, nil
}

func backUp(script Script) (string, error) {
	if script.Error != "" && script.Source == "" {
		return "", fmt.Errorf("%s; move it away first", script.Error)
	}
	path, err := reserveBackupPath(script)
	if err != nil {
		return "", err
	}
	return path, WriteFile(path, script.Source, 0o600)
}

// reserveBackupPath reserves a name that no other copy has.
func reserveBackupPath(script Script) (string, error) {
	dir, err := Dir()
	if err != nil {
		return "", err
	}
	file, err := createIn(filepath.Join(dir, "backups"), fileStem(script.Path)+time.Now().Format("-20060102-150405")+"-*.lua")
	if err != nil {
		return "", fmt.Errorf("keep a copy of %s: %w", script.Path, err)
	}
	return file.Name(), file.Close()
}

// WriteFile replaces a file whole, so that no session loads half a script. The
// folders that it makes are private.
func WriteFile(path, text string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return fileutil.Replace(path, []byte(text), mode)
}

func createIn(dir, pattern string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(dir, pattern)
}
