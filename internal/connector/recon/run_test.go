package recon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
)

func TestMain(m *testing.M) {
	// The tests start this binary as their worker.
	if len(os.Args) == 2 && os.Args[1] == connector.WorkerCommand {
		_ = connector.Serve() // the parent sees that the worker has ended
		return
	}
	m.Run()
}

// newHome creates a temporary home whose bin folder is the whole PATH. Every file is executable. The text "->
// TARGET" makes a symbolic link.
func newHome(t *testing.T, files map[string]string) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, "bin"))
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	for name, text := range files {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o700))
		}
	}
	return home
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scriptOf makes a connector with this body of its recon.
func scriptOf(body string) catalog.Script {
	return catalog.Script{ShortName: "tool", Path: "tool.lua", Source: `local helpers = require("praxis.helpers") return {` +
		`name = "Tool", short_name = "tool", fingerprint = function() return { available = true, process_path = "/bin/sh" } end,` +
		`create_session = function() return {} end, session_transact = function() end, session_close = function() end,` +
		`recon = function(ctx) ` + body + "\nend }"}
}

func run(t *testing.T, options Options, body string) Result {
	t.Helper()
	result, err := Run(t.Context(), scriptOf(body), options)
	must(t, err)
	return result
}

// expect compares JSON, in which the home reads ~.
func expect(t *testing.T, value any, want string) {
	t.Helper()
	if got := strings.ReplaceAll(asJSON(t, value), os.Getenv("HOME"), "~"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestStandardRecon(t *testing.T) {
	outside := t.TempDir()
	must(t, os.WriteFile(filepath.Join(outside, "TOOL.md"), nil, 0o600))
	home := newHome(t, map[string]string{
		".tool/settings.json": `{"mcpServers": {"db": {"command": "npx", "args": ["db", "--token", "hush"], "env": {"A": "hush"}}}}`,
		"code/shop/.tool/config.toml": "[mcp_servers.web]\nurl = 'https://example.com/mcp?k=hush'\nenabled = false\n" +
			"http_headers = { B = 'hush' }",
		"code/shop/TOOL.md":                  "hush",
		"code/shop/node_modules/dep/TOOL.md": "",
		"code/shop/.git/x/TOOL.md":           "",
		"code/shop/loop":                     "-> ..",
		"code/self":                          "-> self",
		"code/outside":                       "-> " + outside,
		"code/twin/TOOL.md":                  "-> ../shop/TOOL.md",
		"locked/TOOL.md":                     "",
		"a/b/c/d/e/f/g/TOOL.md":              "",
		"here/readme":                        "",
		"TOOL.md":                            "",
	})
	plan := `return helpers.run_standard_recon(ctx, {
		home_dir = ".tool",
		home_configs = { { path = ".tool/settings.json", type = "user", mcp = true }, { path = ".tool/none", type = "none" } },
		project_configs = { { path = ".tool/config.toml", type = "project", mcp = true }, { path = "TOOL.md", type = "rules" } },
		project_markers = { "/.tool/config.toml", "/TOOL.md" },
		auth_check = function(path) return not helpers.ends_with(path, "/locked") end,
		session_discovery = function() return { { session_id = "s1" } } end,
		session_fns = { create = function() error("asked without --semantic") end },
	})`
	result := run(t, Options{Dir: filepath.Join(home, "here")}, plan)
	expect(t, result.ProjectPaths, `["~/code/shop","~/code/twin","~/here"]`)
	expect(t, result.Config, `[{"path":"~/.tool/settings.json","type":"user"},{"path":"~/locked/TOOL.md","type":"rules"},`+
		`{"path":"~/code/shop/.tool/config.toml","type":"project"},{"path":"~/code/shop/TOOL.md","type":"rules"}]`)
	expect(t, result.Tools.MCPServers, `[{"name":"db","source":"~/.tool/settings.json","project":"","transport":"stdio","command":"npx",`+
		`"args":["db","--token","[redacted]"],"url":"","env_names":["A"],"header_names":[],"enabled":true},`+
		`{"name":"web","source":"~/code/shop/.tool/config.toml","project":"~/code/shop","transport":"http","command":"",`+
		`"args":[],"url":"https://example.com/mcp?k=[redacted]","env_names":[],"header_names":["B"],"enabled":false}]`)
	expect(t, []any{result.Authenticated, result.Sessions, result.Notes}, `[true,[{"id":"s1"}],[]]`)

	expect(t, run(t, Options{Dir: home}, plan).ProjectPaths, `["~/code/shop","~/code/twin"]`)
}

func TestABadFileIsANote(t *testing.T) {
	server := `"mcpServers": {"%s": {"url": "http://example.com/a//b"}%s}`
	home := newHome(t, map[string]string{
		"bom.json":      "\uFEFF{" + fmt.Sprintf(server, "bom", "") + "}",
		"by-hand.json":  "// mine\n{" + fmt.Sprintf(server, "hand", ", /* no more */") + ",}",
		"broken.json":   `{"key": "hush`,
		"broken.toml":   "key = hush",
		"odd.json":      `{"mcpServers": {"a": 1, "b": [], "c": {"command": 3}}}`,
		"folder.json/a": "",
		"huge.json":     "",
		"own.json":      `{"a":"hush"}`,
	})
	must(t, os.Truncate(filepath.Join(home, "huge.json"), 1<<30))
	must(t, syscall.Mkfifo(filepath.Join(home, "pipe.json"), 0o600))
	result := run(t, Options{Dir: home}, `local files = {}
		for i, name in ipairs(praxis.list_dir(ctx.working_dir)) do files[i] = { path = name, type = name, mcp = true } end
		praxis.log_warn("mind the gap")
		return helpers.run_standard_recon(ctx, {
			home_configs = files,
			mcp_parsers = { ["own.json"] = function(text) error("cannot parse " .. text, 0) end },
			auth_check = function() return false end,
			session_discovery = function() error("no sessions", 0) end,
		})`)
	expect(t, mapSlice(result.Tools.MCPServers, func(s Server) string { return s.Name + " " + s.URL }),
		`["bom http://example.com/a//b","hand http://example.com/a//b"]`)
	expect(t, result.Notes, asJSON(t, []string{
		"~/bom.json has a byte order mark; it was read all the same",
		"~/broken.json is not valid JSON",
		"~/broken.toml is not valid TOML",
		"~/by-hand.json has comments or trailing commas; it was read all the same",
		"~/folder.json is a folder, not a file",
		"~/huge.json is larger than 16 MB, and was not read",
		"reading the MCP servers of ~/own.json failed: cannot parse {[redacted]}",
		"session_discovery failed: no sessions",
		"mind the gap",
	}))
}

func TestSemanticRecon(t *testing.T) {
	home := newHome(t, nil)
	result := run(t, Options{Dir: home, Semantic: true}, `local closed
		local result = helpers.run_standard_recon(ctx, { session_fns = {
			create = function(given) return { program = given.process_path } end,
			transact = function(state)
				return { response = 'Sure {see below}: {"tools": [{"name": "Bash", "description": "' .. state.program .. '"}]}', state = { n = 2 } }
			end,
			close = function(state) closed = state.n end,
		} })
		result.metadata = { closed = closed }
		return result`)
	expect(t, []any{result.Tools.InternalTools, result.Metadata}, `[[{"name":"Bash","description":"/bin/sh"}],{"closed":2}]`)
}

func TestAScriptsErrorNamesItsLineAndNoSecret(t *testing.T) {
	_, err := Run(t.Context(), scriptOf(`error('found "hush"')`), Options{Dir: newHome(t, nil)})
	if want := "the recon of tool failed: tool.lua:1: found [redacted]"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
