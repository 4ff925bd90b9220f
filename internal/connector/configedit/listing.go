package configedit

import (
	"slices"

	"crux/internal/connector/recon"
)

// Listing is an agent's MCP servers, with what the web page's form needs to edit them.
type Listing struct {
	Servers []Entry `json:"servers"`
	// Problems lists the files that could not be read, and may hold more servers.
	Problems []Problem `json:"problems"`
}

// Entry is a server as recon shows it, without its secrets.
type Entry struct {
	recon.Server
	// Target identifies this server for an edit. It is nil if the file does not hold the server as recon shows it.
	Target *Target `json:"target"`
	// Env and Headers name the variables and headers that have a value in the file.
	Env     []string `json:"env"`
	Headers []string `json:"headers"`
	// Drops names the fields that it would lose by changing from a command to a URL, or the reverse.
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
	files := map[string]openFile{}
	for _, file := range c.filter(func(f File) bool { return f.format() != "text" }) {
		opened, err := file.open()
		if err != nil {
			listing.Problems = append(listing.Problems, Problem{file.path, err.Error()})
			continue
		}
		files[file.path] = opened
		for _, config := range c.recon.Config { // recon has its own parser, which may find other problems
			if config.Problem != "" && c.absPath(config.Path) == file.path {
				listing.Problems = append(listing.Problems, Problem{file.path, file.path + " " + config.Problem})
			}
		}
	}
	for _, server := range c.recon.Tools.MCPServers {
		entry := Entry{Server: server, Env: []string{}, Headers: []string{}, Drops: []string{}}
		if opened, ok := files[c.absPath(server.Source)]; ok {
			entry.fillFrom(opened.locate(server.Name, c.projectKey(opened.file, server)))
		}
		listing.Servers = append(listing.Servers, entry)
	}
	return listing
}

// fillFrom sets the fields that come from the server's file, if that agrees with recon.
func (e *Entry) fillFrom(loc location) {
	if !loc.exists() || !matchesRecon(reconArgv(e.Server), loc.argv()) {
		return
	}
	e.Target = &Target{Name: e.Name, File: loc.file.path, Project: loc.project, Seen: loc.revision()}
	withValues := func(key string, names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return loc.get(key, name) == nil })
	}
	e.Env = withValues(loc.file.dialect.envKey, e.EnvNames)
	e.Headers = withValues(loc.file.dialect.headersKey, e.HeaderNames)
	e.Drops = append(e.Drops, loc.kindSpecificFields()...)
}

// projectKey returns the project section of the file that a server is in, or "" if the file has none.
func (c Configs) projectKey(file File, server recon.Server) string {
	if c.hasProjectSections(file) {
		return server.Project
	}
	return ""
}

// reconServer returns what recon reports of the server at a location, or a zero value.
func (c Configs) reconServer(loc location) recon.Server {
	for _, server := range c.recon.Tools.MCPServers {
		if server.Name == loc.name() && c.absPath(server.Source) == loc.file.path && c.projectKey(loc.file, server) == loc.project {
			return server
		}
	}
	return recon.Server{}
}
