package configedit

import (
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil/jsonc"
)

// dialect is how an agent writes down its MCP servers.
type dialect struct {
	// files are the ends of the paths that it reads servers from, its main file first.
	files      []string
	extensions jsonc.Extensions
	// servers is the key of the table of servers; the others are keys of a server.
	servers, env, url, headers string
	// local and remote are the values of `type`, if it needs one.
	local, remote string
	// oneList: `command` holds the arguments too.
	oneList bool
	// localOnly and remoteOnly are further keys that the other kind must not have.
	localOnly, remoteOnly []string
}

// urlKeys hold a server's address. Of several, the first counts.
var urlKeys = []string{"httpUrl", "url", "serverUrl"}

var dialects = map[string]dialect{
	"claudecode": {
		files:   []string{"/.claude.json", "/claude/config.json", "mcp.json"},
		servers: "mcpServers", env: "env", url: "url", headers: "headers", local: "stdio", remote: "http",
		remoteOnly: []string{"headersHelper", "oauth"},
	},
	"codex": {
		files:   []string{"/config.toml"},
		servers: "mcp_servers", env: "env", url: "url", headers: "http_headers",
		localOnly:  []string{"cwd", "env_vars"},
		remoteOnly: []string{"bearer_token_env_var", "env_http_headers", "oauth_resource"},
	},
	"gemini": {
		files:      []string{"/.gemini/settings.json"},
		extensions: jsonc.Extensions{Comments: true},
		servers:    "mcpServers", env: "env", url: "httpUrl", headers: "headers",
		localOnly: []string{"cwd"},
	},
	"opencode": {
		files:      []string{"/opencode.jsonc", "/opencode.json", "/opencode/config.json"},
		extensions: jsonc.Extensions{Comments: true, TrailingCommas: true},
		servers:    "mcp", env: "environment", url: "url", headers: "headers", local: "local", remote: "remote",
		oneList: true, localOnly: []string{"cwd"}, remoteOnly: []string{"oauth"},
	},
	"cursor": {
		files:   []string{"/mcp.json"},
		servers: "mcpServers", env: "env", url: "url", headers: "headers",
		localOnly: []string{"envFile"}, remoteOnly: []string{"auth"},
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
	return dialect{servers: "mcpServers", env: "env", url: "url", headers: "headers"}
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
	return fields["command"] != nil || slices.ContainsFunc(urlKeys, func(key string) bool { return fields[key] != nil })
}
