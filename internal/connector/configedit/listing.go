package configedit

import (
	"slices"

	"crux/internal/connector/recon"
)

// Listing is an agent's MCP servers, as a form needs them.
type Listing struct {
	Servers []Entry `json:"servers"`
	// Problems are with files that may hold more of them.
	Problems []Problem `json:"problems"`
}

// Entry is a server as recon shows it, without its secrets.
type Entry struct {
	recon.Server
	// Target names exactly this one. It is nil if crux cannot find it in its file as it is shown.
	Target *Target `json:"target"`
	// Env and Headers are those of its names that have a value in the file.
	Env     []string `json:"env"`
	Headers []string `json:"headers"`
	// Drops is what it would lose by becoming the other kind of server.
	Drops []string `json:"drops"`
}

// Problem is what is wrong with a file.
type Problem struct {
	Path  string `json:"path"`
	Error string `json:"error"`
}

// Servers lists the servers that recon found.
func (c Configs) Servers() Listing {
	listing := Listing{Servers: []Entry{}, Problems: []Problem{}}
	drafts := map[string]openFile{}
	for _, file := range c.filter(func(f File) bool { return f.format() != "text" }) {
		d, err := file.open()
		if err != nil {
			listing.Problems = append(listing.Problems, Problem{file.path, err.Error()})
			continue
		}
		drafts[file.path] = d
		for _, config := range c.recon.Config { // recon has a reader of its own
			if config.Problem != "" && c.absPath(config.Path) == file.path {
				listing.Problems = append(listing.Problems, Problem{file.path, file.path + " " + config.Problem})
			}
		}
	}
	for _, server := range c.recon.Tools.MCPServers {
		entry := Entry{Server: server, Env: []string{}, Headers: []string{}, Drops: []string{}}
		if d, ok := drafts[c.absPath(server.Source)]; ok {
			entry.fillFrom(d.locate(server.Name, c.projectKey(d.file, server)))
		}
		listing.Servers = append(listing.Servers, entry)
	}
	return listing
}

func (e *Entry) fillFrom(p location) {
	if !p.exists() || !matchesRecon(reconArgv(e.Server), p.argv()) {
		return
	}
	e.Target = &Target{Name: e.Name, File: p.file.path, Project: p.project, Seen: p.revision()}
	held := func(key string, names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return p.get(key, name) == nil })
	}
	e.Env = held(p.file.dialect.envKey, e.EnvNames)
	e.Headers = held(p.file.dialect.headersKey, e.HeaderNames)
	e.Drops = append(e.Drops, p.kindSpecificFields()...)
}

// projectKey returns the project that a server stands under in its file, if it does.
func (c Configs) projectKey(file File, server recon.Server) string {
	if c.hasProjectSections(file) {
		return server.Project
	}
	return ""
}

// reconServer returns what recon says of the server in a place, which may be nothing.
func (c Configs) reconServer(p location) recon.Server {
	for _, server := range c.recon.Tools.MCPServers {
		if server.Name == p.name() && c.absPath(server.Source) == p.file.path && c.projectKey(p.file, server) == p.project {
			return server
		}
	}
	return recon.Server{}
}
