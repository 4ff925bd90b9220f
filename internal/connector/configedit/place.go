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

// draft is a file that has been read, and is being changed.
type draft struct {
	file     File
	version  string
	document *document
}

func (f File) open() (draft, error) {
	content, version, err := f.Read()
	if err != nil {
		return draft{}, err
	}
	d, err := f.parse(content)
	return draft{f, version, d}, err
}

// place is where a server stands in a file, or will.
type place struct {
	draft
	path []string
	// project is set for a project's own server inside Claude Code's main file.
	project string
}

func (d draft) place(name, project string) place {
	if project != "" {
		return place{d, []string{"projects", project, "mcpServers", name}, project}
	}
	return place{d, under(d.file.serversIn(d.document), name), ""}
}

func (p place) name() string { return p.path[len(p.path)-1] }

func (p place) get(keys ...string) any { return p.document.get(under(p.path, keys...)...) }

func (p place) isTaken() bool {
	_, isTable := p.get().(table)
	return isTable && (len(p.path) > 1 || isServer(p.get()))
}

func (p place) String() string {
	if p.project != "" {
		return p.file.path + ", for the project " + p.project
	}
	return p.file.path
}

// holdsProjects reports whether a file is Claude Code's main one, with a part for each project.
func (c Configs) holdsProjects(f File) bool {
	return c.connector == "claudecode" && f.holdsServers() && !strings.HasSuffix(f.path, "mcp.json")
}

// claudeProject returns the folder that Claude Code files a folder's settings under:
// the main checkout of its repository, if it is in one.
func claudeProject(dir string) string {
	dir = fileutil.Resolve(dir)
	return fileutil.Resolve(cmp.Or(project.MainCheckout(dir), project.Checkout(dir), dir))
}

// namedFile opens the file that a target names, or else the main one.
func (c Configs) namedFile(t Target) (draft, error) {
	file, err := c.File(t.File)
	if err != nil {
		return draft{}, err
	}
	if t.Project != "" && !c.holdsProjects(file) {
		return draft{}, types.Invalidf("%s has no part for each project; name the project's own file instead", file.path)
	}
	return file.open()
}

// inProject finds a server of a folder's. One that has a list of servers under its own
// name, as earlier versions of Claude Code made them, is never taken for its repository.
func (c Configs) inProject(d draft, name, dir string) (place, error) {
	for _, key := range []string{dir, c.absolute(dir), fileutil.Resolve(c.absolute(dir))} {
		if d.document.get("projects", key, "mcpServers") != nil {
			return d.place(name, key), nil
		}
	}
	return c.newInProject(d, name, dir)
}

func (c Configs) newInProject(d draft, name, dir string) (place, error) {
	dir, err := filepath.EvalSymlinks(c.absolute(dir))
	if err != nil {
		return place{}, types.Invalidf("no such project: %v", err)
	}
	return d.place(name, claudeProject(dir)), nil
}

// placesIn lists where a file has a server of the name that applies in this folder,
// the user's own first.
func (c Configs) placesIn(d draft, name string) []place {
	places := []place{d.place(name, "")}
	if c.holdsProjects(d.file) {
		for _, dir := range slices.Compact([]string{claudeProject(c.dir), c.dir}) {
			places = append(places, d.place(name, dir))
		}
	}
	return slices.DeleteFunc(places, func(p place) bool { return !p.isTaken() })
}

func (c Configs) findServer(t Target) (place, error) {
	if t.File == "" && t.Project == "" {
		return c.searchServer(t.Name)
	}
	d, err := c.namedFile(t)
	if err != nil {
		return place{}, err
	}
	p := d.place(t.Name, "")
	if t.Project != "" {
		if p, err = c.inProject(d, t.Name, t.Project); err != nil {
			return place{}, err
		}
	}
	switch {
	case p.isTaken():
		return p, nil
	case t.Seen != nil:
		return place{}, p.conflict("the server")
	case t.Project != "":
		return place{}, types.Invalidf("there is no MCP server %q in %s; `crux recon %s` lists them", t.Name, p, c.connector)
	}
	return c.onlyOne(t.Name, c.placesIn(d, t.Name))
}

// searchServer looks in every file that applies in this folder.
func (c Configs) searchServer(name string) (place, error) {
	var found []place
	for _, file := range c.filter(func(f File) bool { return c.appliesHere(f) && f.format() != "text" }) {
		d, err := file.open()
		if err == nil {
			found = append(found, c.placesIn(d, name)...)
		} else if file.holdsServers() { // the one that is meant may be in there
			return place{}, err
		}
	}
	return c.onlyOne(name, found)
}

func (c Configs) onlyOne(name string, found []place) (place, error) {
	switch len(found) {
	case 0:
		return place{}, types.Invalidf("there is no MCP server %q here; `crux recon %s` lists them", name, c.connector)
	case 1:
		return found[0], nil
	}
	var lines strings.Builder
	for _, p := range found {
		lines.WriteString("\n  " + p.String())
	}
	return place{}, types.Invalidf("%q is in more than one place; name the file, or the project:%s", name, lines.String())
}
