package configedit

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/pkg/types"
)

// Target identifies an MCP server. If File is empty, a new server goes into the main file,
// and an existing one is searched for in the files that apply in the current folder.
type Target struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Project selects a project's section of Claude Code's main file.
	Project string `json:"project"`
	// Seen is the server as the user last saw it. If it is set, an edit is refused
	// when it would overwrite a field that has changed since.
	Seen Revision `json:"seen"`
}

// openFile is a file that has been read and parsed for editing.
type openFile struct {
	file     File
	version  string
	document *document
}

func (f File) open() (openFile, error) {
	content, version, err := f.Read()
	if err != nil {
		return openFile{}, err
	}
	d, err := f.parse(content)
	return openFile{f, version, d}, err
}

// location is where a server is in a file, or where it will be added.
type location struct {
	openFile
	path []string
	// project is set for a server in a project's section of Claude Code's main file.
	project string
}

func (f openFile) locate(name, project string) location {
	if project != "" {
		return location{f, []string{"projects", project, "mcpServers", name}, project}
	}
	return location{f, appendKeys(f.file.serversPath(f.document), name), ""}
}

func (loc location) name() string { return loc.path[len(loc.path)-1] }

func (loc location) get(keys ...string) any {
	return loc.document.get(appendKeys(loc.path, keys...)...)
}

func (loc location) set(key string, value any) { loc.document.set(appendKeys(loc.path, key), value) }

func (loc location) remove(keys ...string) {
	for _, key := range keys {
		loc.document.remove(appendKeys(loc.path, key))
	}
}

// exists reports whether a server is there. At the top level of a file, a table may be something else.
func (loc location) exists() bool {
	_, isTable := loc.get().(table)
	return isTable && (len(loc.path) > 1 || isServer(loc.get()))
}

func (loc location) String() string {
	if loc.project != "" {
		return loc.file.path + ", for the project " + loc.project
	}
	return loc.file.path
}

// hasProjectSections reports whether a file is Claude Code's main file, which has a section for each project.
func (c Configs) hasProjectSections(f File) bool {
	return c.connector == "claudecode" && f.isServerFile() && !strings.HasSuffix(f.path, "mcp.json")
}

// claudeProject returns the key under which Claude Code keeps a folder's settings:
// the main checkout of its repository, or else the folder itself.
func claudeProject(dir string) string {
	dir = fileutil.Resolve(dir)
	return fileutil.Resolve(cmp.Or(project.MainCheckout(dir), project.FindCheckout(dir), dir))
}

// openTarget opens the file that a target names, or else the main one.
func (c Configs) openTarget(t Target) (openFile, error) {
	file, err := c.File(t.File)
	if err != nil {
		return openFile{}, err
	}
	if t.Project != "" && !c.hasProjectSections(file) {
		return openFile{}, types.Invalidf("%s has no part for each project; name the project's own file instead", file.path)
	}
	return file.open()
}

// locateInProject locates a server in a folder's section. Earlier versions of Claude Code made a
// section for the folder itself. If that has servers, it is used, and never the repository's.
func (c Configs) locateInProject(opened openFile, name, dir string) (location, error) {
	for _, key := range []string{dir, c.absPath(dir), fileutil.Resolve(c.absPath(dir))} {
		if opened.document.get("projects", key, "mcpServers") != nil {
			return opened.locate(name, key), nil
		}
	}
	return c.locateNewInProject(opened, name, dir)
}

func (c Configs) locateNewInProject(opened openFile, name, dir string) (location, error) {
	dir, err := filepath.EvalSymlinks(c.absPath(dir))
	if err != nil {
		return location{}, types.Invalidf("no such project: %v", err)
	}
	return opened.locate(name, claudeProject(dir)), nil
}

// findInFile lists the servers of a name in a file that apply in the current folder, the user-level one first.
func (c Configs) findInFile(opened openFile, name string) []location {
	found := []location{opened.locate(name, "")}
	if c.hasProjectSections(opened.file) {
		for _, dir := range slices.Compact([]string{claudeProject(c.dir), c.dir}) {
			found = append(found, opened.locate(name, dir))
		}
	}
	return slices.DeleteFunc(found, func(loc location) bool { return !loc.exists() })
}

func (c Configs) findServer(t Target) (location, error) {
	if t.File == "" && t.Project == "" {
		return c.searchServer(t.Name)
	}
	opened, err := c.openTarget(t)
	if err != nil {
		return location{}, err
	}
	loc := opened.locate(t.Name, "")
	if t.Project != "" {
		if loc, err = c.locateInProject(opened, t.Name, t.Project); err != nil {
			return location{}, err
		}
	}
	switch {
	case loc.exists():
		return loc, nil
	case t.Seen != nil:
		return location{}, loc.conflictError("the server")
	case t.Project != "":
		return location{}, types.Invalidf("there is no MCP server %q in %s; `crux recon %s` lists them", t.Name, loc, c.connector)
	}
	return c.requireOne(t.Name, c.findInFile(opened, t.Name))
}

// searchServer looks in every file that applies in this folder.
func (c Configs) searchServer(name string) (location, error) {
	var found []location
	for _, file := range c.filter(func(f File) bool { return c.appliesHere(f) && f.format() != "text" }) {
		opened, err := file.open()
		if err == nil {
			found = append(found, c.findInFile(opened, name)...)
		} else if file.isServerFile() { // the server may be in the file that cannot be read
			return location{}, err
		}
	}
	return c.requireOne(name, found)
}

func (c Configs) requireOne(name string, found []location) (location, error) {
	switch len(found) {
	case 0:
		return location{}, types.Invalidf("there is no MCP server %q here; `crux recon %s` lists them", name, c.connector)
	case 1:
		return found[0], nil
	}
	var lines strings.Builder
	for _, loc := range found {
		lines.WriteString("\n  " + loc.String())
	}
	return location{}, types.Invalidf("%q is in more than one place; name the file, or the project:%s", name, lines.String())
}
