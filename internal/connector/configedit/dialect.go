package configedit

import (
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil/jsonc"
)

// dialect is how an agent writes down its MCP servers.
type dialect struct {
	// pathSuffixes are the ends of the paths that it reads servers from, its main file first.
	pathSuffixes []string
	extensions   jsonc.Extensions
	// serversKey is the key of the table of servers; the others are keys of a server.
	serversKey, envKey, urlKey, headersKey string
	// localType and remote are the values of `type`, if it needs one.
	localType, remoteType string
	// argsInCommand: `command` holds the arguments too.
	argsInCommand bool
	// localOnlyKeys and remoteOnlyKeys are further keys that the other kind must not have.
	localOnlyKeys, remoteOnlyKeys []string
}

// urlKeys hold a server's address. Of several, the first counts.
var urlKeys = []string{"httpUrl", "url", "serverUrl"}

var dialects = map[string]dialect{
	"claudecode": {
		pathSuffixes: []string{"/.claude.json", "/claude/config.json", "mcp.json"},
		serversKey:   "mcpServers", envKey: "env", urlKey: "url", headersKey: "headers", localType: "stdio", remoteType: "http",
		remoteOnlyKeys: []string{"headersHelper", "oauth"},
	},
	"codex": {
		pathSuffixes: []string{"/config.toml"},
		serversKey:   "mcp_servers", envKey: "env", urlKey: "url", headersKey: "http_headers",
		localOnlyKeys:  []string{"cwd", "env_vars"},
		remoteOnlyKeys: []string{"bearer_token_env_var", "env_http_headers", "oauth_resource"},
	},
	"gemini": {
		pathSuffixes: []string{"/.gemini/settings.json"},
		extensions:   jsonc.Extensions{Comments: true},
		serversKey:   "mcpServers", envKey: "env", urlKey: "httpUrl", headersKey: "headers",
		localOnlyKeys: []string{"cwd"},
	},
	"opencode": {
		pathSuffixes: []string{"/opencode.jsonc", "/opencode.json", "/opencode/config.json"},
		extensions:   jsonc.Extensions{Comments: true, TrailingCommas: true},
		serversKey:   "mcp", envKey: "environment", urlKey: "url", headersKey: "headers", localType: "local", remoteType: "remote",
		argsInCommand: true, localOnlyKeys: []string{"cwd"}, remoteOnlyKeys: []string{"oauth"},
	},
	"cursor": {
		pathSuffixes: []string{"/mcp.json"},
		serversKey:   "mcpServers", envKey: "env", urlKey: "url", headersKey: "headers",
		localOnlyKeys: []string{"envFile"}, remoteOnlyKeys: []string{"auth"},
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
		d.pathSuffixes = nil
		return d
	}
	return dialect{serversKey: "mcpServers", envKey: "env", urlKey: "url", headersKey: "headers"}
}

// isServerFile reports whether the agent looks for servers in the file.
func (f File) isServerFile() bool {
	ends := f.dialect.pathSuffixes
	return f.format() != "text" && (ends == nil || slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(f.path, end) }))
}

// serversPath returns the path of the table that holds a file's servers. Some files
// have them under `servers`, or at the top.
func (f File) serversPath(d *document) []string {
	if key := f.dialect.serversKey; d.get(key) != nil || key != "mcpServers" || !f.isServerFile() {
		return []string{key}
	}
	if _, ok := d.get("servers").(table); ok {
		return []string{"servers"}
	}
	for name := range d.root {
		if isServer(d.get(name)) && (f.dialect.pathSuffixes == nil || strings.HasSuffix(f.path, "mcp.json")) {
			return nil
		}
	}
	return []string{"mcpServers"}
}

func isServer(value any) bool {
	fields, _ := value.(table)
	return fields["command"] != nil || slices.ContainsFunc(urlKeys, func(key string) bool { return fields[key] != nil })
}
