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

// NameTakenError means that the user already has a script with a name.
type NameTakenError struct {
	// Scripts are the user's scripts with that name, by rising precedence.
	Scripts []Script
}

func (e *NameTakenError) Error() string {
	return fmt.Sprintf("you have a script named %s already, in %s", e.Scripts[0].ShortName, strings.Join(Paths(e.Scripts), " and "))
}

// CheckNameFree returns a *NameTakenError if one of the user's scripts has the name.
func CheckNameFree(name string) error {
	dir, err := Dir()
	if err != nil {
		return err
	}
	scripts, err := loadFolder(dir, User)
	scripts = slices.DeleteFunc(scripts, func(s Script) bool { return s.ShortName != name })
	if len(scripts) > 0 {
		return &NameTakenError{scripts}
	}
	return err
}

// Put saves a source as a new user script and enables it. It never overwrites a script, and does not validate
// the source.
func Put(name, source string) (Script, error) {
	if err := CheckName(name); err != nil {
		return Script{}, err
	}
	dir, err := Dir()
	if err != nil {
		return Script{}, err
	}
	listed := declaredName(source, name)
	if listed != name {
		return Script{}, fmt.Errorf("it would be listed as %q; write its name out, as short_name = %q", listed, name)
	}
	if err := CheckNameFree(name); err != nil {
		return Script{}, err
	}
	script := Script{ShortName: name, Origin: User, Path: filepath.Join(dir, name+".lua"), Enabled: true, Active: true, Source: source}
	if _, err := os.Lstat(script.Path); err == nil {
		other := Read(script.Path, User)
		return Script{}, fmt.Errorf("%s holds the connector %s; rename that file to %[2]s.lua", script.Path, other.ShortName)
	}
	if err := WriteFile(script.Path, source, 0o600); err != nil {
		return Script{}, err
	}
	return script, SetEnabled(script, true)
}

// Rewrite atomically writes a script's source to its file, and returns the path of the backup of the old content, if
// it made one. It does not validate the source.
func Rewrite(script Script) (backups []string, err error) {
	backups = []string{}
	info, err := os.Stat(script.Path)
	if err != nil {
		return backups, WriteFile(script.Path, script.Source, 0o600)
	}
	old := Read(script.Path, script.Origin)
	if old.Source == script.Source {
		return backups, nil
	}
	backup, err := backUp(old)
	if err != nil {
		return backups, err
	}
	backups = append(backups, backup)
	if script.Origin == Project {
		// Keep the mode, since other people read a project's scripts.
		return backups, WriteFile(script.Path, script.Source, info.Mode().Perm())
	}
	// Write to the link's target, so that a link into the user's dotfiles stays a link.
	target, err := filepath.EvalSymlinks(script.Path)
	if err != nil {
		return backups, err
	}
	return backups, WriteFile(target, script.Source, 0o600)
}

// Remove deletes one of the user's scripts, and returns the path of its backup.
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
	// A rename preserves even a file that cannot be read.
	if err := os.Rename(script.Path, backup); err != nil {
		_ = os.Remove(backup) // it is empty
		return "", err
	}
	return backup, SetEnabled(script, true)
}

// Reset enables the named built-in, or all built-ins if name is "", and removes the user scripts that override
// it. It returns the paths of their backups. If confirmed is not nil, Reset changes nothing unless confirmed
// lists every file that it would remove.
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

// reserveBackupPath creates an empty file with a unique name for a script's backup.
func reserveBackupPath(script Script) (string, error) {
	dir, err := Dir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "backups")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("keep a copy of %s: %w", script.Path, err)
	}
	file, err := os.CreateTemp(dir, fileStem(script.Path)+time.Now().Format("-20060102-150405")+"-*.lua")
	if err != nil {
		return "", fmt.Errorf("keep a copy of %s: %w", script.Path, err)
	}
	return file.Name(), file.Close()
}

// WriteFile replaces a file atomically, so that no session loads half a script. It creates missing folders as
// private.
func WriteFile(path, text string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return fileutil.Replace(path, []byte(text), mode)
}
