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

// Target names an MCP server. With no File, a new one goes into the main file, and
// one that exists is looked for in the files that apply in this folder.
type Target struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Project is a folder that has its own servers inside Claude Code's main file.
	Project string `json:"project"`
	// Seen is the server as the person was shown it. With it, a change to a field that
	// has changed since is refused.
	Seen Revision `json:"seen"`
}

// openFile is a file that has been read, and is being changed.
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

// location is where a server stands in a file, or will.
type location struct {
	openFile
	path []string
	// project is set for a project's own server inside Claude Code's main file.
	project string
}

func (d openFile) locate(name, project string) location {
	if project != "" {
		return location{d, []string{"projects", project, "mcpServers", name}, project}
	}
	return location{d, appendKeys(d.file.serversPath(d.document), name), ""}
}

func (p location) name() string { return p.path[len(p.path)-1] }

func (p location) get(keys ...string) any { return p.document.get(appendKeys(p.path, keys...)...) }

func (p location) exists() bool {
	_, isTable := p.get().(table)
	return isTable && (len(p.path) > 1 || isServer(p.get()))
}

func (p location) String() string {
	if p.project != "" {
		return p.file.path + ", for the project " + p.project
	}
	return p.file.path
}

// hasProjectSections reports whether a file is Claude Code's main one, with a part for each project.
func (c Configs) hasProjectSections(f File) bool {
	return c.connector == "claudecode" && f.isServerFile() && !strings.HasSuffix(f.path, "mcp.json")
}

// claudeProject returns the folder that Claude Code files a folder's settings under:
// the main checkout of its repository, if it is in one.
func claudeProject(dir string) string {
	dir = fileutil.Resolve(dir)
	return fileutil.Resolve(cmp.Or(project.MainCheckout(dir), project.Checkout(dir), dir))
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

// locateInProject finds a server of a folder's. One that has a list of servers under its own
// name, as earlier versions of Claude Code made them, is never taken for its repository.
func (c Configs) locateInProject(d openFile, name, dir string) (location, error) {
	for _, key := range []string{dir, c.absPath(dir), fileutil.Resolve(c.absPath(dir))} {
		if d.document.get("projects", key, "mcpServers") != nil {
			return d.locate(name, key), nil
		}
	}
	return c.locateNewInProject(d, name, dir)
}

func (c Configs) locateNewInProject(d openFile, name, dir string) (location, error) {
	dir, err := filepath.EvalSymlinks(c.absPath(dir))
	if err != nil {
		return location{}, types.Invalidf("no such project: %v", err)
	}
	return d.locate(name, claudeProject(dir)), nil
}

// findInFile lists where a file has a server of the name that applies in this folder,
// the user's own first.
func (c Configs) findInFile(d openFile, name string) []location {
	places := []location{d.locate(name, "")}
	if c.hasProjectSections(d.file) {
		for _, dir := range slices.Compact([]string{claudeProject(c.dir), c.dir}) {
			places = append(places, d.locate(name, dir))
		}
	}
	return slices.DeleteFunc(places, func(p location) bool { return !p.exists() })
}

func (c Configs) findServer(t Target) (location, error) {
	if t.File == "" && t.Project == "" {
		return c.searchServer(t.Name)
	}
	d, err := c.openTarget(t)
	if err != nil {
		return location{}, err
	}
	p := d.locate(t.Name, "")
	if t.Project != "" {
		if p, err = c.locateInProject(d, t.Name, t.Project); err != nil {
			return location{}, err
		}
	}
	switch {
	case p.exists():
		return p, nil
	case t.Seen != nil:
		return location{}, p.conflictError("the server")
	case t.Project != "":
		return location{}, types.Invalidf("there is no MCP server %q in %s; `crux recon %s` lists them", t.Name, p, c.connector)
	}
	return c.requireOne(t.Name, c.findInFile(d, t.Name))
}

// searchServer looks in every file that applies in this folder.
func (c Configs) searchServer(name string) (location, error) {
	var found []location
	for _, file := range c.filter(func(f File) bool { return c.appliesHere(f) && f.format() != "text" }) {
		d, err := file.open()
		if err == nil {
			found = append(found, c.findInFile(d, name)...)
		} else if file.isServerFile() { // the one that is meant may be in there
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
	for _, p := range found {
		lines.WriteString("\n  " + p.String())
	}
	return location{}, types.Invalidf("%q is in more than one place; name the file, or the project:%s", name, lines.String())
}
