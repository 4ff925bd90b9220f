package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Set describes how one machine's connectors differ from the built-in ones. A hub sends it to its nodes.
type Set struct {
	// User and Project hold the sources of the active scripts, by short name.
	User    map[string][]byte `json:"User"`
	Project map[string][]byte `json:"Project"`
	// Disabled lists the short names that are disabled. A script in Project overrides it.
	Disabled []string `json:"Disabled"`
}

// Export returns the Set of this user and a project. A script that cannot be read is left out.
func Export(root string) (Set, error) {
	set := Set{User: map[string][]byte{}, Project: map[string][]byte{}}
	withoutProject, _ := loadAll("") // the second call returns the same error
	enabled := map[string]bool{}
	for _, s := range withoutProject {
		enabled[s.ShortName] = enabled[s.ShortName] || s.Enabled
		if s.Active && s.Origin == User && s.Error == "" {
			set.User[s.ShortName] = []byte(s.Source)
		}
	}
	scripts, err := loadAll(root)
	for _, s := range scripts {
		switch {
		case s.Error != "":
		case s.Active && s.Origin == Project:
			set.Project[s.ShortName] = []byte(s.Source)
		case !s.Enabled && !enabled[s.ShortName]:
			set.Disabled = append(set.Disabled, s.ShortName)
		}
	}
	return set, err
}

// HubScripts is the folder in which a node stores its hub's Set, or "" if there is none. The scripts in it take
// precedence over the node's.
type HubScripts string

const disabledFolder = "disabled"

// Replace makes the folder hold exactly the given set. An agent may start at any time, so no script is ever
// missing or half written during the change.
func (r HubScripts) Replace(set Set) error {
	markers := map[string][]byte{}
	for _, name := range set.Disabled {
		markers[name] = nil
	}
	stale, _ := fs.Glob(os.DirFS(string(r)), "*/*.lua") // the pattern is valid
	folders := map[string]map[string][]byte{string(User): set.User, string(Project): set.Project, disabledFolder: markers}
	for folder, sources := range folders {
		for name, source := range sources {
			if err := CheckName(name); err != nil {
				return err
			}
			if err := writeIfChanged(r.path(folder, name), source); err != nil {
				return err
			}
			stale = slices.DeleteFunc(stale, func(file string) bool { return file == folder+"/"+name+".lua" })
		}
	}
	var failures []error
	for _, file := range stale {
		failures = append(failures, os.Remove(filepath.Join(string(r), file)))
	}
	return errors.Join(failures...)
}

func writeIfChanged(path string, source []byte) error {
	if old, err := os.ReadFile(path); err == nil && slices.Equal(old, source) {
		return nil
	}
	return WriteFile(path, string(source), 0o600)
}

func (r HubScripts) path(folder, name string) string {
	return filepath.Join(string(r), folder, name+".lua")
}

func (r HubScripts) has(folder, name string) bool {
	if r == "" || CheckName(name) != nil {
		return false
	}
	_, err := os.Stat(r.path(folder, name))
	return err == nil
}

// Find is like the function Find, but the hub's scripts and disabled names take precedence. If root is "", it
// also ignores the scripts of the hub's project.
func (r HubScripts) Find(name, root string) (Script, error) {
	name = strings.TrimPrefix(name, "lua:")
	for _, origin := range []Origin{Project, User} {
		if (origin == User || root != "") && r.has(string(origin), name) {
			script := Read(r.path(string(origin), name), origin)
			if script.Error != "" {
				return Script{}, errors.New(script.Error)
			}
			script.Enabled = true
			script.Active = true
			return script, nil
		}
	}
	if r.has(disabledFolder, name) {
		return Script{}, fmt.Errorf("the connector %s is %w on the hub; run `crux connectors enable %[1]s` there", name, ErrDisabled)
	}
	return Find(name, root)
}

// FindTrusted is like Find, but it uses a project's script only if no other script has that name. This keeps a
// cloned project from posing as a known agent.
func (r HubScripts) FindTrusted(name, root string) (Script, error) {
	script, err := r.Find(name, "")
	if errors.Is(err, ErrUnknown) {
		return r.Find(name, root)
	}
	return script, err
}

// Active is like the function Active without a project, but the hub's scripts and disabled names take
// precedence.
func (r HubScripts) Active() ([]Script, error) {
	scripts, err := Active("")
	if r == "" {
		return scripts, err
	}
	scripts = slices.DeleteFunc(scripts, func(s Script) bool {
		return r.has(string(User), s.ShortName) || r.has(disabledFolder, s.ShortName)
	})
	sent, sentErr := loadFolder(filepath.Join(string(r), string(User)), User)
	scripts = append(scripts, sent...)
	slices.SortStableFunc(scripts, func(a, b Script) int { return cmp.Compare(a.ShortName, b.ShortName) })
	return scripts, errors.Join(err, sentErr)
}
