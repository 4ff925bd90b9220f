// Package configedit shows and edits an agent's config files, for `crux configs` and the web page.
// It only touches the files that the connector's recon found. An edit is validated, backed up and
// written atomically, and keeps every byte that it is not about.
//
// Start at Find, which returns the Configs of an agent. write.go replaces a whole file, and mcp.go
// edits one MCP server in it. dialect.go says how each agent writes its servers, and document.go
// applies an edit to JSON or TOML text.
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
	// errChanged means that the file has changed since it was read.
	errChanged = errors.New("the file changed meanwhile, and was not overwritten")

	errUnsafeEdit = errors.New("crux cannot make this change without disturbing the rest; use `crux configs edit`")
	errMasked     = types.Invalidf("a value with %s or a last %s in place of what is hidden is not saved; "+
		"write it out, or leave it as it is", Mask, Cut)
)

// Configs is the config files of one agent, as seen from one folder.
type Configs struct {
	connector, dir string
	files          []File
	recon          recon.Result
}

// Find runs a connector's recon in a folder. Relative paths are then resolved against that folder.
func Find(ctx context.Context, script catalog.Script, dir string) (Configs, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Configs{}, err
	}
	dir, err = filepath.EvalSymlinks(dir) // agents know a project by its real path
	if err != nil {
		return Configs{}, err
	}
	found, err := recon.Run(ctx, script, recon.Options{Dir: dir})
	c := Configs{connector: script.ShortName, dir: dir, recon: found}
	for _, config := range found.Config {
		path := c.absPath(config.Path)
		if !slices.ContainsFunc(c.files, func(f File) bool { return f.path == path }) {
			c.addFile(path, config.Type, append(found.ProjectPaths, dir))
		}
	}
	return c, err
}

// addFile adds a file. It belongs to the innermost project that contains it, but a folder that
// contains the home does not count as a project.
func (c *Configs) addFile(path, kind string, projects []string) {
	file := File{path: path, kind: kind, dialect: dialectOf(c.connector, path)}
	home, _ := os.UserHomeDir()
	for _, project := range projects {
		if fileutil.Contains(project, path) && !fileutil.Contains(project, home) && len(project) > len(file.project) {
			file.project = project
		}
	}
	c.files = append(c.files, file)
}

// Files lists the files in recon's order.
func (c Configs) Files() []File { return slices.Clone(c.files) }

// File finds a file by its path, or by a suffix that no other path has. With an empty name,
// it returns the agent's main file.
func (c Configs) File(name string) (File, error) {
	if name == "" {
		return c.mainFile()
	}
	path := c.absPath(name)
	for _, matches := range []func(File) bool{
		func(f File) bool { return f.path == path },
		func(f File) bool { return fileutil.SameFile(f.path, path) },
		func(f File) bool { return c.appliesHere(f) && strings.HasSuffix(f.path, "/"+name) },
		func(f File) bool { return strings.HasSuffix(f.path, "/"+name) },
	} {
		found := c.filter(matches)
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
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

// mainFile returns the user-level file that holds the servers, or else the only file that could be meant.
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

// appliesHere reports whether the agent reads a file when it runs in c.dir.
func (c Configs) appliesHere(f File) bool {
	return f.project == "" || fileutil.Contains(f.project, c.dir)
}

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
