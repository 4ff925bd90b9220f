package configedit

import (
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil/jsonc"
)

// dialect is how an agent writes its MCP servers in its config files.
// A local server is a command, and a remote one is a URL.
type dialect struct {
	// pathSuffixes match the files that the agent reads servers from, its main file first. nil matches all.
	pathSuffixes []string
	extensions   jsonc.Extensions
	// serversKey is the key of the table of servers.
	serversKey string
	// These are keys inside one server.
	envKey, urlKey, headersKey string
	// localType and remoteType are the values of a server's `type`, if the agent needs one.
	localType, remoteType string
	// argsInCommand says that `command` is a list, which holds the arguments too.
	argsInCommand bool
	// These are further keys that only one kind of server may have.
	localOnlyKeys, remoteOnlyKeys []string
}

// urlKeys are the keys that may hold a server's URL. If it has several, the first counts.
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

// dialectOf returns a connector's dialect. One that crux does not know gets the commonest for the file's format.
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
	if f.format() == "text" {
		return false
	}
	suffixes := f.dialect.pathSuffixes
	return suffixes == nil || slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(f.path, suffix) })
}

// serversPath returns the path of the table that holds a file's servers. Some files
// have them under `servers`, or at the top.
func (f File) serversPath(d *document) []string {
	key := f.dialect.serversKey
	if d.get(key) != nil || key != "mcpServers" || !f.isServerFile() {
		return []string{key}
	}
	if _, ok := d.get("servers").(table); ok {
		return []string{"servers"}
	}
	allowsTopLevel := f.dialect.pathSuffixes == nil || strings.HasSuffix(f.path, "mcp.json")
	for _, value := range d.root {
		if allowsTopLevel && isServer(value) {
			return nil
		}
	}
	return []string{"mcpServers"}
}

func isServer(value any) bool {
	fields, _ := value.(table)
	return fields["command"] != nil || slices.ContainsFunc(urlKeys, func(key string) bool { return fields[key] != nil })
}
