package configedit

import (
	"path/filepath"
	"slices"
	"strings"
)

// dialect is how an agent writes down its MCP servers.
type dialect struct {
	// files are the ends of the paths that it reads servers from, its main file first.
	files  []string
	extras extras
	// servers is the key of the table of servers; the others are keys of a server.
	servers, env, url, headers string
	// local and remote are the values of `type`, if it needs one.
	local, remote string
	// oneList: `command` holds the arguments too.
	oneList bool
	// localOnly and remoteOnly are further keys that the other kind must not have.
	localOnly, remoteOnly []string
	// enable switches the server at a path, or returns false if that file cannot.
	enable func(d *document, server []string, on bool) bool
	// elsewhere says where else a server is switched.
	elsewhere string
}

var dialects = map[string]dialect{
	"claudecode": {
		files:   []string{"/.claude.json", "/claude/config.json", "mcp.json"},
		servers: "mcpServers", env: "env", url: "url", headers: "headers", local: "stdio", remote: "http",
		remoteOnly: []string{"headersHelper", "oauth"},
		enable: func(d *document, server []string, on bool) bool {
			if len(server) == 4 { // projects, the folder, mcpServers, the name
				d.include(under(server[:2], "disabledMcpServers"), server[3], !on)
			}
			return len(server) == 4
		},
		elsewhere: "Claude Code switches servers for each project: use /mcp there",
	},
	"codex": {
		files:   []string{"/config.toml"},
		servers: "mcp_servers", env: "env", url: "url", headers: "http_headers",
		localOnly:  []string{"cwd", "env_vars"},
		remoteOnly: []string{"bearer_token_env_var", "env_http_headers", "oauth_resource"},
		enable:     byField,
	},
	"gemini": {
		files:   []string{"/.gemini/settings.json"},
		extras:  extras{comments: true},
		servers: "mcpServers", env: "env", url: "httpUrl", headers: "headers",
		localOnly: []string{"cwd"},
		enable: func(d *document, server []string, on bool) bool {
			d.include([]string{"mcp", "excluded"}, server[len(server)-1], !on)
			return true
		},
	},
	"opencode": {
		files:   []string{"/opencode.jsonc", "/opencode.json", "/opencode/config.json"},
		extras:  extras{comments: true, trailingCommas: true},
		servers: "mcp", env: "environment", url: "url", headers: "headers", local: "local", remote: "remote",
		oneList: true, localOnly: []string{"cwd"}, remoteOnly: []string{"oauth"},
		enable: byField,
	},
	"cursor": {
		files:   []string{"/mcp.json"},
		servers: "mcpServers", env: "env", url: "url", headers: "headers",
		localOnly: []string{"envFile"}, remoteOnly: []string{"auth"},
		enable:    func(*document, []string, bool) bool { return false },
		elsewhere: "use `cursor-agent mcp enable` or `disable`",
	},
}

// dialectOf takes the commonest form for a connector that crux does not know.
func dialectOf(connector, path string) dialect {
	d, known := dialects[connector]
	switch {
	case known:
		return d
	case filepath.Ext(path) == ".toml":
		d = dialects["codex"]
		d.files = nil
		return d
	}
	return dialect{servers: "mcpServers", env: "env", url: "url", headers: "headers", enable: func(d *document, server []string, on bool) bool {
		if d.get(under(server, "enabled")...) != nil {
			return byField(d, server, on)
		}
		d.set(under(server, "disabled"), !on)
		return true
	}}
}

func byField(d *document, server []string, on bool) bool {
	d.set(under(server, "enabled"), on)
	return true
}

// include puts a name into the list at a path, or takes it out.
func (d *document) include(path []string, name string, in bool) {
	list, _ := d.get(path...).([]any)
	if has := slices.Contains(list, any(name)); in && !has {
		d.set(path, append(slices.Clone(list), name))
	} else if !in && has {
		d.set(path, slices.DeleteFunc(slices.Clone(list), func(other any) bool { return other == name }))
	}
}

// holdsServers reports whether the agent looks for servers in the file.
func (f File) holdsServers() bool {
	ends := f.dialect.files
	return f.format() != "text" && (ends == nil || slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(f.path, end) }))
}

// serversIn returns the path of the table that holds a file's servers. Some files
// have them under `servers`, or at the top.
func (f File) serversIn(d *document) []string {
	if key := f.dialect.servers; d.get(key) != nil || key != "mcpServers" || !f.holdsServers() {
		return []string{key}
	}
	if _, ok := d.get("servers").(table); ok {
		return []string{"servers"}
	}
	for name := range d.root {
		if isServer(d.get(name)) && (f.dialect.files == nil || strings.HasSuffix(f.path, "mcp.json")) {
			return nil
		}
	}
	return []string{"mcpServers"}
}

func isServer(value any) bool {
	fields, _ := value.(table)
	return fields["command"] != nil || fields["url"] != nil || fields["httpUrl"] != nil
}
