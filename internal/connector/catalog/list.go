package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"crux/agents"
	"crux/internal/fileutil"
)

// IgnoreVariable names the environment variable that, if set to 1, leaves only the built-ins, all enabled.
const IgnoreVariable = "CRUX_IGNORE_USER_CONNECTORS"

// MaxSize is the size in bytes of the largest script.
const MaxSize = 1 << 20

// unlistedBuiltIns are the generic connectors, which List hides because they belong to no particular agent.
var unlistedBuiltIns = []string{"acp", "browser"}

// Find's errors, for errors.Is.
var (
	ErrUnknown  = errors.New("unknown connector")
	ErrDisabled = errors.New("disabled")
)

// List returns every script, including disabled and overridden ones, sorted by short name and then by rising
// precedence. root is a project's folder, or "". List reads the files on every call. With an error, it still
// returns the scripts that it could list.
func List(root string) ([]Script, error) {
	scripts, err := loadAll(root)
	isUnlisted := func(s Script) bool { return s.Origin == BuiltIn && slices.Contains(unlistedBuiltIns, s.ShortName) }
	return slices.DeleteFunc(scripts, isUnlisted), err
}

// Find returns the active script with a short name. The name may start with "lua:".
func Find(name, root string) (Script, error) {
	scripts, err := FindAll(name, root)
	if err != nil {
		return Script{}, err
	}
	i := slices.IndexFunc(scripts, func(s Script) bool { return s.Active })
	switch {
	case i < 0:
		return Script{}, fmt.Errorf("the connector %s is %w; run `crux connectors enable %[1]s`", scripts[0].ShortName, ErrDisabled)
	case scripts[i].Error != "":
		return Script{}, errors.New(scripts[i].Error)
	}
	return scripts[i], nil
}

// FindAll returns all scripts with a short name, by rising precedence. It returns an error if there is none.
func FindAll(name, root string) ([]Script, error) {
	name = strings.TrimPrefix(name, "lua:")
	scripts, err := loadAll(root)
	scripts = slices.DeleteFunc(scripts, func(s Script) bool { return s.ShortName != name })
	if len(scripts) > 0 {
		return scripts, nil
	}
	known := cmp.Or(strings.Join(Names(root), ", "), "none is enabled")
	return nil, errors.Join(fmt.Errorf("%w %q; use one that `crux connectors list` shows (%s)", ErrUnknown, name, known), err)
}

// Active returns the active scripts among those of List.
func Active(root string) ([]Script, error) {
	scripts, err := List(root)
	return slices.DeleteFunc(scripts, func(s Script) bool { return !s.Active }), err
}

// Names returns the short names that are enabled, in order.
func Names(root string) (names []string) {
	scripts, _ := Active(root) // an unreadable folder adds no names
	for _, script := range scripts {
		names = append(names, script.ShortName)
	}
	return names
}

// IgnoresUserScripts reports whether IgnoreVariable is set.
func IgnoresUserScripts() bool {
	ignore, _ := strconv.ParseBool(os.Getenv(IgnoreVariable)) // an invalid value counts as false
	return ignore
}

// Dir returns the folder of the user's scripts, which need not exist.
func Dir() (string, error) {
	dir, err := fileutil.UserDir("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return "", fmt.Errorf("there is no folder for your connectors; %w", err)
	}
	return filepath.Join(dir, "connectors"), nil
}

// loadAll returns the scripts of all origins in the order of List, with Enabled and Active set.
func loadAll(root string) (scripts []Script, err error) {
	scripts = loadBuiltIns()
	if !IgnoresUserScripts() {
		if dir, dirErr := Dir(); dirErr == nil {
			var userScripts []Script
			userScripts, err = loadFolder(dir, User)
			scripts = append(scripts, userScripts...)
		}
		if root != "" {
			projectScripts, projectErr := loadFolder(filepath.Join(root, ".crux", "agents"), Project)
			scripts = append(scripts, projectScripts...)
			err = errors.Join(err, projectErr)
		}
	}
	slices.SortStableFunc(scripts, func(a, b Script) int { return cmp.Compare(a.ShortName, b.ShortName) })
	hasActive := map[string]bool{}
	for i := range slices.Backward(scripts) {
		s := &scripts[i]
		s.Enabled = IgnoresUserScripts() || !isDisabled(*s)
		if s.Enabled && !hasActive[s.ShortName] {
			s.Active = true
			hasActive[s.ShortName] = true
		}
	}
	return scripts, err
}

func loadBuiltIns() (scripts []Script) {
	files, _ := fs.Glob(agents.Files, "*.lua") // the pattern is valid
	for _, file := range files {
		source, _ := agents.Files.ReadFile(file) // it is embedded
		scripts = append(scripts, Script{ShortName: fileStem(file), Origin: BuiltIn, Path: file, Source: string(source)})
	}
	return scripts
}

// loadFolder reads the scripts in a folder. A file that is named after its connector comes last, so that it
// takes precedence over a copy under another name.
func loadFolder(dir string, origin Origin) ([]Script, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the connectors: %w", err)
	}
	var misnamed, scripts []Script
	for _, entry := range entries {
		// Editors keep their locks and drafts in hidden files.
		if filepath.Ext(entry.Name()) != ".lua" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		script := Read(filepath.Join(dir, entry.Name()), origin)
		if script.ShortName == fileStem(script.Path) {
			scripts = append(scripts, script)
		} else {
			misnamed = append(misnamed, script)
		}
	}
	return append(misnamed, scripts...), nil
}

// Read returns the script in a file. Any problem with the file is reported in the script's Error.
func Read(path string, origin Origin) Script {
	script := Script{ShortName: fileStem(path), Origin: origin, Path: path}
	source, err := readSource(path)
	if err != nil {
		script.Error = err.Error()
		return script
	}
	script.Source = string(source)
	if origin == User {
		script.ShortName = declaredName(script.Source, script.ShortName)
	}
	if err := CheckName(script.ShortName); err != nil {
		script.Error = path + ": " + err.Error()
	}
	return script
}

func readSource(path string) ([]byte, error) {
	// Check the file's type first, because opening a pipe would block forever.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > MaxSize {
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", path, MaxSize>>20)
	}
	return os.ReadFile(path)
}

func fileStem(path string) string { return strings.TrimSuffix(filepath.Base(path), ".lua") }

// IsBuiltIn reports whether crux has a connector of this name.
func IsBuiltIn(name string) bool {
	_, err := fs.Stat(agents.Files, name+".lua")
	return err == nil
}
