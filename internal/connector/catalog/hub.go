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

	"crux/internal/fileutil"
)

// Set is how one machine's connectors differ from the built-in ones.
type Set struct {
	// User and Project hold the sources in force, by short name.
	User    map[string][]byte `json:"User"`
	Project map[string][]byte `json:"Project"`
	// Disabled has the names that are switched off, unless Project has them.
	Disabled []string `json:"Disabled"`
}

// Export returns the Set of this user and a project. A script that cannot be read is left out.
func Export(root string) (Set, error) {
	set := Set{User: map[string][]byte{}, Project: map[string][]byte{}}
	withoutProject, _ := loadAll("") // its error comes again below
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

// Received is the folder in which a node keeps its hub's Set, or "" for none.
// What is in it outranks the node's own scripts.
type Received string

const disabledFolder = "disabled"

// Replace makes the folder hold a set and nothing else. A script is never missing
// or half written meanwhile, as an agent may start at any time.
func (r Received) Replace(set Set) error {
	markers := map[string][]byte{}
	for _, name := range set.Disabled {
		markers[name] = nil
	}
	stale, _ := fs.Glob(os.DirFS(string(r)), "*/*.lua") // the pattern is valid
	for folder, sources := range map[string]map[string][]byte{string(User): set.User, string(Project): set.Project, disabledFolder: markers} {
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
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return fileutil.Replace(path, source, 0o600)
}

func (r Received) path(folder, name string) string {
	return filepath.Join(string(r), folder, name+".lua")
}

func (r Received) has(folder, name string) bool {
	if r == "" || CheckName(name) != nil {
		return false
	}
	_, err := os.Stat(r.path(folder, name))
	return err == nil
}

// Find is the package's Find, but for a name on which the hub has had its say.
// With root "", the scripts of the hub's project are left out too.
func (r Received) Find(name, root string) (Script, error) {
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

// FindKnown is Find where a project's script counts only under a name of its own,
// so that a cloned project cannot pose as a known agent.
func (r Received) FindKnown(name, root string) (Script, error) {
	script, err := r.Find(name, "")
	if errors.Is(err, ErrUnknown) {
		return r.Find(name, root)
	}
	return script, err
}

// Active is the package's Active for no project, with the hub's scripts.
func (r Received) Active() ([]Script, error) {
	scripts, err := Active("")
	if r == "" {
		return scripts, err
	}
	scripts = slices.DeleteFunc(scripts, func(s Script) bool { return r.has(string(User), s.ShortName) || r.has(disabledFolder, s.ShortName) })
	sent, sentErr := loadFolder(filepath.Join(string(r), string(User)), User)
	scripts = append(scripts, sent...)
	slices.SortStableFunc(scripts, func(a, b Script) int { return cmp.Compare(a.ShortName, b.ShortName) })
	return scripts, errors.Join(err, sentErr)
}
