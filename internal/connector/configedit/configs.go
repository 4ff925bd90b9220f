// Package configedit shows and changes the config files that recon found for an
// agent, and no others. A change is validated, backed up and written in one step,
// and keeps every byte that it is not about.
package configedit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/connector/catalog"
	"crux/internal/connector/recon"
	"crux/internal/fileutil"
	"crux/pkg/types"
)

var (
	// errChanged means that the file is no longer what was read.
	errChanged = errors.New("the file changed meanwhile, and was not overwritten")

	errUnsafeEdit = errors.New("crux cannot make this change without disturbing the rest; use `crux configs edit`")
	errMasked     = types.Invalidf("a value with %s or a last %s in place of what is hidden is not saved; write it out, or leave it as it is", Mask, Cut)
)

// Configs is the config files of one agent, as seen from one folder.
type Configs struct {
	connector, dir string
	files          []File
	recon          recon.Result
}

// Find runs a connector's recon from a folder, against which relative names are read.
func Find(ctx context.Context, script catalog.Script, dir string) (Configs, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // agents know a project by its real path
	}
	if err != nil {
		return Configs{}, err
	}
	found, err := recon.Run(ctx, script, recon.Options{Dir: dir})
	c := Configs{connector: script.ShortName, dir: dir, recon: found}
	for _, config := range found.Config {
		if path := c.absPath(config.Path); !slices.ContainsFunc(c.files, func(f File) bool { return f.path == path }) {
			c.addFile(path, config.Type, append(found.ProjectPaths, dir))
		}
	}
	return c, err
}

// addFile takes in a file, which belongs to the innermost of the projects that hold it.
func (c *Configs) addFile(path, kind string, projects []string) {
	file := File{path: path, kind: kind, dialect: dialectOf(c.connector, path)}
	home, _ := os.UserHomeDir()
	for _, project := range projects {
		if fileutil.Holds(project, path) && !fileutil.Holds(project, home) && len(project) > len(file.project) {
			file.project = project
		}
	}
	c.files = append(c.files, file)
}

// Files lists them in recon's order.
func (c Configs) Files() []File { return slices.Clone(c.files) }

// File finds a file by its path, or by an end of its path that is its alone. With
// no name it is the agent's main file.
func (c Configs) File(name string) (File, error) {
	if name == "" {
		return c.mainFile()
	}
	path := c.absPath(name)
	for _, matches := range []func(File) bool{
		func(f File) bool { return f.path == path },
		func(f File) bool { return fileutil.Same(f.path, path) },
		func(f File) bool { return c.appliesHere(f) && strings.HasSuffix(f.path, "/"+name) },
		func(f File) bool { return strings.HasSuffix(f.path, "/"+name) },
	} {
		if found := c.filter(matches); len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return File{}, types.Invalidf("%q could be more than one file; name one of:%s", name, formatPaths(found))
		}
	}
	return File{}, types.Invalidf("%q is not a config file of %s; `crux configs list %[2]s` shows them", name, c.connector)
}

func (c Configs) absPath(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.dir, path)
}

// mainFile is the user's own file of servers, or else the only file that could be meant.
func (c Configs) mainFile() (File, error) {
	found := c.filter(func(f File) bool { return c.appliesHere(f) && f.isServerFile() })
	for _, name := range dialects[c.connector].pathSuffixes {
		for _, f := range found {
			if f.project == "" && strings.HasSuffix(f.path, name) {
				return f, nil
			}
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(c.files) == 0:
		return File{}, types.Invalidf("%s has no config file yet; run the agent once, or make the file by hand", c.connector)
	}
	return File{}, types.Invalidf("name the file, as one of:%s", formatPaths(c.files))
}

func (c Configs) appliesHere(f File) bool { return f.project == "" || fileutil.Holds(f.project, c.dir) }

func (c Configs) filter(keep func(File) bool) []File {
	return slices.DeleteFunc(c.Files(), func(f File) bool { return !keep(f) })
}

func formatPaths(files []File) string {
	var lines strings.Builder
	for _, f := range files {
		lines.WriteString("\n  " + f.path)
	}
	return lines.String()
}
