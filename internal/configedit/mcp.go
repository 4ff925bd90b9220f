package configedit

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Target names an MCP server. With no File, a new one goes into the main file, and
// one that exists is looked for in the files that apply in this folder.
type Target struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Project is a folder that has its own servers inside Claude Code's main file.
	Project string `json:"project"`
}

// Edited is the outcome of a change to a server.
type Edited struct {
	Saved
	Name string `json:"name"`
	// Note says why the change may have no effect.
	Note string `json:"note"`
}

// place is where a server stands, or will, in a file that has been read.
type place struct {
	file     File
	version  string
	document *document
	path     []string
}

// AddServer adds a server that the file does not have yet.
func (c Configs) AddServer(t Target, s Server) (Edited, error) {
	if len(s.Command) == 0 && s.URL == "" {
		return Edited{}, refuse("a new server needs a command or a URL")
	}
	if !isName(t.Name) {
		return Edited{}, refuse("%q cannot be the name of a server", t.Name)
	}
	file, err := c.File(t.File)
	if err != nil {
		return Edited{}, err
	}
	places, err := c.placesIn(file, t)
	if err != nil {
		return Edited{}, err
	}
	if places[0].document.get(places[0].path...) != nil {
		return Edited{}, refuse("%s already has %q; change it with `crux configs mcp set`", file.path, t.Name)
	}
	if s.Enabled != nil && *s.Enabled && file.dialect.elsewhere != "" {
		s.Enabled = nil // which a new server is
	}
	return places[0].write(s)
}

// SetServer changes the given fields of a server, and keeps the others.
func (c Configs) SetServer(t Target, s Server) (Edited, error) {
	if len(s.Command)+len(s.URL)+len(s.Env)+len(s.Headers) == 0 && s.Enabled == nil {
		return Edited{}, refuse("nothing to change: give a command, a URL, a variable, a header or whether it is enabled")
	}
	p, err := c.findServer(t)
	if err != nil {
		return Edited{}, err
	}
	return p.write(s)
}

// RemoveServer takes a server out.
func (c Configs) RemoveServer(t Target) (Edited, error) {
	p, err := c.findServer(t)
	if err != nil {
		return Edited{}, err
	}
	p.document.remove(p.path)
	return p.save()
}

// placesIn lists where in a file the target could stand, the place for a new one first.
func (c Configs) placesIn(file File, t Target) ([]place, error) {
	content, version, err := file.Read()
	if err != nil {
		return nil, err
	}
	d, err := file.parse(content)
	if err != nil {
		return nil, err
	}
	places := []place{{file, version, d, under(file.serversIn(d), t.Name)}}
	if c.connector != "claudecode" || !file.holdsServers() || strings.HasSuffix(file.path, "mcp.json") {
		if t.Project != "" {
			return nil, refuse("%s has no part for each project; name the project's own file instead", file.path)
		}
		return places, nil
	}
	project, err := claudeProject(c.absolute(t.Project))
	if err != nil {
		return nil, refuse("no such project: %v", err)
	}
	own := place{file, version, d, []string{"projects", project, "mcpServers", t.Name}}
	if t.Project != "" {
		return []place{own}, nil
	}
	return append(places, own), nil
}

// claudeProject returns the folder that Claude Code files a project under: the root
// of its repository, if it is in one.
func claudeProject(dir string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	for root := dir; err == nil && root != "/"; root = filepath.Dir(root) {
		if _, missing := filepath.EvalSymlinks(filepath.Join(root, ".git")); missing == nil {
			return root, nil
		}
	}
	return dir, err
}

func (c Configs) findServer(t Target) (place, error) {
	files := c.filter(func(f File) bool { return c.appliesHere(f) && f.format() != "text" })
	if t.File != "" || t.Project != "" {
		file, err := c.File(t.File)
		if err != nil {
			return place{}, err
		}
		files = []File{file}
	}
	var found []place
	var holders []File
	var unread error
	for _, file := range files {
		places, err := c.placesIn(file, t)
		unread = cmp.Or(unread, err)
		for _, p := range places {
			value := p.document.get(p.path...)
			if _, ok := value.(table); ok && (len(p.path) > 1 || isServer(value)) {
				found, holders = append(found, p), append(holders, file)
			}
		}
	}
	switch {
	case len(found) == 0:
		return place{}, cmp.Or(unread, refuse("there is no MCP server %q here; `crux recon %s` lists them", t.Name, c.connector))
	case len(found) > 1 && t.File == "":
		return place{}, refuse("%q is in more than one place; name the file, or the project:%s", t.Name, listed(holders))
	}
	return found[0], nil
}

func (p place) write(s Server) (Edited, error) {
	if err := s.check(); err != nil {
		return Edited{}, err
	}
	if err := p.file.dialect.write(p.document, p.path, s); err != nil {
		return Edited{}, err
	}
	edited, err := p.save()
	if !p.file.holdsServers() {
		edited.Note = "the agent is not known to read MCP servers from " + p.file.path
	}
	return edited, err
}

func (p place) save() (Edited, error) {
	content, err := p.document.content()
	if err != nil {
		return Edited{}, p.file.named(err)
	}
	saved, err := p.file.Write(content, p.version)
	return Edited{Saved: saved, Name: p.path[len(p.path)-1]}, err
}
