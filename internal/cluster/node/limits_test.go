package node

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"crux/generic"
	"crux/internal/connector/catalog"
	"crux/internal/project"
	"crux/pkg/types"
)

type member = types.AgentConfig

// guarded lists agents that admit refuses, by the offending field. opened, if set,
// has the limits that would allow the agent.
var guarded = []struct {
	field  string
	agent  member
	says   string
	opened *Limits
}{
	{"Name", member{Name: "--help"}, "starts with -", nil},
	{"Role", member{Role: "two\nlines"}, "control character", nil},
	{"Plugin", member{Plugin: "codex"}, "plugin codex; go without, or run `crux node join --allow claude,codex` there", &Limits{Allow: []string{"codex"}}},
	{"Plugin", member{Plugin: "lua:claude"}, "--allow claude,lua:claude", &Limits{Allow: []string{"lua:claude"}}},
	{"Plugin", member{Plugin: "claudecode"}, "--allow claude,claudecode", &Limits{Allow: []string{"claudecode"}}},
	{"Permission", member{Permission: "elevated"}, "--max-permission elevated", &Limits{MaxPermission: "elevated"}},
	{"Permission", member{Permission: "autonomous"}, "--max-permission autonomous", &Limits{MaxPermission: "autonomous"}},
	{"Permission", member{Permission: "Autonomous"}, "knows no permission", nil},
	{"Model", member{Model: "--yolo"}, "for a model", nil},
	{"Model", member{Model: "{env:KEY}/x"}, "for a model", nil},
	{"Args", member{Args: []string{"--effort", "a b"}}, "--allow-arg --effort --allow-arg 'a b'", &Limits{AllowArgs: []string{"a b", "--effort"}}},
	{"Args", member{Args: []string{""}}, "--allow-arg ''", &Limits{AllowArgs: []string{""}}},
	{"Command", member{Command: []string{"opencode", "acp"}}, "--allow-setting 'command=opencode acp'", &Limits{AllowSettings: []string{"command=opencode acp"}}},
	{"Command", member{Command: []string{"run", "a b"}}, `'command=run "a b"'`, &Limits{AllowSettings: []string{`command=run "a b"`}}},
	{"Env", member{Env: map[string]string{"PATH": "."}}, "--allow-env PATH", &Limits{AllowEnv: []string{"PATH"}}},
	{"Env", member{Env: map[string]string{"URL": "x/${KEY}/$${NOT}"}}, "env KEY URL;", &Limits{AllowEnv: []string{"URL", "KEY"}}},
	{"Unset", member{Unset: []string{"HOME"}}, "--allow-env HOME", &Limits{AllowEnv: []string{"HOME"}}},
	{"Workdir", member{Workdir: "/"}, "outside the project", nil},
	{"Workdir", member{Workdir: "src/../.."}, "outside the project", nil},
	{"Workdir", member{Workdir: "out"}, "a link leads out", nil},
	{"Workdir", member{Workdir: "out/not/yet"}, "a link leads out", nil},
	{"Workdir", member{Workdir: "dangling"}, "no such file", nil},
	{"Allow", member{Allow: []string{"npm test"}}, "--allow-setting 'allow=npm test'", &Limits{AllowSettings: []string{"allow=npm test"}}},
	{"Allow", member{Allow: []string{"sh"}}, "allow=sh", &Limits{MaxPermission: "autonomous"}},
	{"Sandbox", member{Sandbox: true, Permission: "readonly"}, "--allow-setting sandbox=true", &Limits{MaxPermission: "readonly", AllowSettings: []string{"sandbox=true"}}},
	{"Intercept", member{Intercept: true}, "--allow-setting intercept=true", &Limits{AllowSettings: []string{"intercept=true"}}},
	{"Browser.Binary", member{Browser: types.Browser{Binary: "sh"}}, "browser.binary=sh", &Limits{AllowSettings: []string{"browser.binary=sh"}}},
	{"Browser.Port", member{Browser: types.Browser{Port: 9222}}, "browser.port=9222", &Limits{AllowSettings: []string{"browser.port=9222"}}},
	{"Browser.URL", member{Browser: types.Browser{URL: "FILE:///a"}}, "browser.url=FILE:///a", &Limits{AllowSettings: []string{"browser.url=FILE:///a"}}},
	{"Browser.URL", member{Browser: types.Browser{URL: "view-source:https://a"}}, "browser.url=view-source", nil},
}

// harmless are the fields that admit passes as they are.
var harmless = []string{
	// A message could say as much.
	"Instructions",
	// These run nothing, and permit nothing.
	"Restart", "StartTimeout", "TurnTimeout", "StallTimeout", "DenyAfter", "NoHooks", "KeepContext",
	// Only the hub reads these.
	"CanMessage", "Account", "Budget.Tokens", "Budget.Cost", "Budget.Daily", "Node",
	// The node picks the folder, inside its project.
	"Worktree", "Reviewing", "IsDrafter",
	// These count only with Intercept.
	"InterceptDomains", "InterceptPattern",
	// These act within the page.
	"Browser.Input", "Browser.Message", "Browser.Generating", "Browser.Submit", "Browser.SignIn",
	"Browser.Match", "Browser.Headless", "Browser.Settle", "Browser.Timeout",
}

func fieldsOf(kind reflect.Type, prefix string) (names []string) {
	for field := range kind.Fields() {
		if field.Type.Kind() == reflect.Struct {
			names = append(names, fieldsOf(field.Type, prefix+field.Name+".")...)
		} else {
			names = append(names, prefix+field.Name)
		}
	}
	return names
}

func TestAdmitHasJudgedEveryField(t *testing.T) {
	judged := slices.Clone(harmless)
	for _, c := range guarded {
		judged = append(judged, c.field)
	}
	for _, field := range fieldsOf(reflect.TypeFor[member](), "") {
		if !slices.Contains(judged, field) {
			t.Errorf("the hub can set %s on a node; check it in limits_agent.go, or add it to the list `harmless` in this file if any value is safe", field)
		}
	}
}

func linkedRoot(t *testing.T) string {
	root := t.TempDir()
	for name, target := range map[string]string{"out": t.TempDir(), "dangling": filepath.Join(t.TempDir(), "gone"), "here": "."} {
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestAdmitRefusesUntilAllowed(t *testing.T) {
	root, claude := linkedRoot(t), []string{"claude"}
	for _, c := range guarded {
		if c.agent.Name == "" {
			c.agent.Name = "far"
		}
		if c.agent.Plugin == "" {
			c.agent.Plugin = "claude"
		}
		closed := Limits{Allow: claude, MaxPermission: types.PermissionStandard}
		if c.agent.Permission == types.PermissionReadonly {
			closed.MaxPermission = types.PermissionReadonly
		}
		if _, err := closed.admit(c.agent, root); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want a refusal with %q", c.field, err, c.says)
		}
		if c.opened == nil {
			continue
		}
		opened := *c.opened
		opened.Allow = slices.Concat(opened.Allow, claude)
		if _, err := opened.admit(c.agent, root); err != nil || opened.Check() != nil {
			t.Errorf("%s with %+v: %v, %v", c.field, opened, err, opened.Check())
		}
	}
}

func TestAdmitAllowsOnlyExactWords(t *testing.T) {
	limits := Limits{
		Allow: []string{"acp"}, MaxPermission: "elevated", AllowArgs: []string{"--effort"}, AllowEnv: []string{"URL"},
		AllowSettings: []string{"command=run a b", "allow=npm test"},
	}
	for _, agent := range []member{
		{Args: []string{"--effort=max"}}, {Env: map[string]string{"url": ""}}, {Env: map[string]string{"URL": "${KEY}"}},
		{Command: []string{"run", "a b"}}, {Command: []string{"run", "a", "b", "c"}}, {Command: []string{"npm", "test"}},
		{Allow: []string{"npm"}}, {Allow: []string{"run a b"}},
	} {
		agent.Name, agent.Plugin = "far", "acp"
		if _, err := limits.admit(agent, t.TempDir()); err == nil {
			t.Errorf("admitted %+v", agent)
		}
	}
}

func TestARefusalGivesAllFlagsAndKeepsTheStoredOnes(t *testing.T) {
	limits := Limits{Allow: []string{"claude"}, MaxPermission: "readonly", AllowEnv: []string{"OLD"}}
	_, err := limits.admit(member{Name: "far", Plugin: "codex", Env: map[string]string{"NEW": "s3cret"}}, t.TempDir())
	want := "the node does not allow plugin codex, permission standard, env NEW; go without, or run " +
		"`crux node join --allow claude,codex --max-permission standard --allow-env OLD --allow-env NEW` there"
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestAdmitSpellsThePluginAsTheNodeDoes(t *testing.T) {
	for _, c := range []struct{ allowed, asked, runs string }{
		{"claude", "Claude", "claude"}, {"Claude", "claude", "claude"},
		{"tool", "lua:tool", "tool"}, {"lua:tool", "tool", "lua:tool"}, {"tool", "TOOL", "tool"},
		{"lua:gemini", "lua:gemini", "lua:gemini"}, {"lua:gemini", "gemini", ""}, {"gemini", "LUA:Gemini", ""},
		{"tool", "lua:lua:tool", ""}, {"tool", "", ""},
	} {
		got, _ := Limits{Allow: []string{c.allowed}}.admit(member{Name: "far", Plugin: c.asked}, t.TempDir())
		if got.Plugin != c.runs {
			t.Errorf("with --allow %s, %q runs %q, want %q", c.allowed, c.asked, got.Plugin, c.runs)
		}
	}
}

func TestAdmitPassesAPlainAgent(t *testing.T) {
	root := linkedRoot(t)
	for _, folder := range []string{"", ".", "not/yet", "here/here"} {
		want := member{
			Name: "far.1", Role: "engineer", Plugin: "browser", Permission: "readonly", Model: "us.vendor/opus-4:0[1m]",
			Instructions: "--be ${BRIEF}", Workdir: folder, NoHooks: true, Browser: types.Browser{URL: "https://chat.example.com", Input: "#a"},
		}
		got, err := Limits{Allow: []string{"browser"}}.admit(want, root)
		want.Workdir = filepath.Join(root, folder)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("workdir %q: got %+v, %v", folder, got, err)
		}
	}
}

func TestLimitsOnRecon(t *testing.T) {
	limits := Limits{Allow: []string{"claude", "lua:codex", "cursor"}}
	for name, allowed := range map[string]bool{"claudecode": true, "codex": true, "lua:cursor": true, "gemini": false, "claude": false, "Cursor": false} {
		if err := limits.admitRecon(name); (err == nil) != allowed {
			t.Errorf("recon of %s: %v", name, err)
		}
	}
}

func TestLimitsOnRawMessages(t *testing.T) {
	regex := map[string]generic.Spec{"tool": {Binary: "tool", Patterns: generic.Patterns{ReadyPattern: ">"}}}
	for _, c := range []struct {
		plugin       string
		tier         types.Permission
		raw, allowed bool
	}{
		{"claude", "elevated", true, false}, {"claudecode", "", true, false},
		{"claude", "readonly", false, true}, {"claude", "autonomous", true, true}, {"tool", "readonly", true, true},
	} {
		limits := Limits{Allow: []string{c.plugin}, MaxPermission: c.tier}
		if err := limits.admitMessage(types.Message{Raw: c.raw}, c.plugin, regex); (err == nil) != c.allowed {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestLimitsThatMeanNothing(t *testing.T) {
	for flag, limits := range map[string]Limits{
		"--max-permission": {MaxPermission: "root"},
		"--allow-env":      {AllowEnv: []string{"KEY=1"}},
		"--allow-setting":  {AllowSettings: []string{"workdir=/"}},
	} {
		if err := limits.Check(); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

func TestLimitsKeepOutScriptsThatAreSentAllTheSame(t *testing.T) {
	root := t.TempDir()
	n := &node{project: project.Project(root)}
	_, err := n.handleScripts(t.Context(), catalog.Set{User: map[string][]byte{"claudecode": []byte("return {}")}})
	if entries, _ := os.ReadDir(root); err == nil || !strings.Contains(err.Error(), "--accept-connectors") || len(entries) > 0 {
		t.Errorf("got %v, and the files %v", err, entries)
	}
}
