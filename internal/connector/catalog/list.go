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

// IgnoreVariable is set to 1 to have only the built-ins, all enabled.
const IgnoreVariable = "CRUX_IGNORE_USER_CONNECTORS"

// MaxSize is the size in bytes of the largest script.
const MaxSize = 1 << 20

// unlistedBuiltIns are the built-ins that have no agent of their own.
var unlistedBuiltIns = []string{"acp", "browser"}

// Find's errors, for errors.Is.
var (
	ErrUnknown  = errors.New("unknown connector")
	ErrDisabled = errors.New("disabled")
)

// List returns every script, the disabled and the replaced too, by short name
// and then by rank. root is a project's folder, or "". It reads the files anew
// each time. With an error, it still returns the scripts that it could list.
func List(root string) ([]Script, error) {
	scripts, err := loadAll(root)
	return slices.DeleteFunc(scripts, func(s Script) bool { return slices.Contains(unlistedBuiltIns, s.ShortName) && s.Origin == BuiltIn }), err
}

// Find returns the script that a name means. The name may start with "lua:".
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

// FindAll returns the scripts that have a name, of which there is at least one.
// Each outranks those before it.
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

// Active returns the script that each listed name means.
func Active(root string) ([]Script, error) {
	scripts, err := List(root)
	return slices.DeleteFunc(scripts, func(s Script) bool { return !s.Active }), err
}

// Names returns the short names that are enabled, in order.
func Names(root string) (names []string) {
	scripts, _ := Active(root) // a folder that cannot be read has no names to offer
	for _, script := range scripts {
		names = append(names, script.ShortName)
	}
	return names
}

// Ignoring reports whether IgnoreVariable is set.
func Ignoring() bool {
	ignore, _ := strconv.ParseBool(os.Getenv(IgnoreVariable)) // any other word is no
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

func loadAll(root string) (scripts []Script, err error) {
	scripts = loadBuiltIns()
	if !Ignoring() {
		if dir, noHome := Dir(); noHome == nil {
			var own []Script
			own, err = loadFolder(dir, User)
			scripts = append(scripts, own...)
		}
		if root != "" {
			shared, projectErr := loadFolder(filepath.Join(root, ".crux", "agents"), Project)
			scripts = append(scripts, shared...)
			err = errors.Join(err, projectErr)
		}
	}
	slices.SortStableFunc(scripts, func(a, b Script) int { return cmp.Compare(a.ShortName, b.ShortName) })
	taken := map[string]bool{}
	for i := range slices.Backward(scripts) {
		s := &scripts[i]
		s.Enabled = Ignoring() || !isDisabled(*s)
		if s.Enabled && !taken[s.ShortName] {
			s.Active = true
			taken[s.ShortName] = true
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

// loadFolder puts a file that is named after its connector last, so that it
// outranks a stray copy.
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
		if script := Read(filepath.Join(dir, entry.Name()), origin); script.ShortName == fileStem(script.Path) {
			scripts = append(scripts, script)
		} else {
			misnamed = append(misnamed, script)
		}
	}
	return append(misnamed, scripts...), nil
}

// Read returns the script in a file. What is wrong with the file is in its Error.
func Read(path string, origin Origin) Script {
	script := Script{ShortName: fileStem(path), Origin: origin, Path: path}
	// Opening a pipe would wait for ever.
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > MaxSize) {
		err = fmt.Errorf("%s is not a plain file of at most %d MiB", path, MaxSize>>20)
	}
	var source []byte
	if err == nil {
		source, err = os.ReadFile(path)
	}
	script.Source = string(source)
	if origin == User {
		script.ShortName = declaredName(script.Source, script.ShortName)
	}
	if err == nil {
		if err = CheckName(script.ShortName); err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}
	if err != nil {
		script.Error = err.Error()
	}
	return script
}

func fileStem(path string) string { return strings.TrimSuffix(filepath.Base(path), ".lua") }

// IsBuiltIn reports whether crux has a connector of this name.
func IsBuiltIn(name string) bool {
	_, err := fs.Stat(agents.Files, name+".lua")
	return err == nil
}
