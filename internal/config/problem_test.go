package config

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func loadProblems(t *testing.T, path string) Problems {
	t.Helper()
	c, err := Load(path, adapters)
	found, ok := errors.AsType[Problems](err)
	if !ok || c != nil {
		t.Fatalf("got %+v and %v, want problems", c, err)
	}
	return found
}

func TestEachMistakeIsOneProblem(t *testing.T) {
	const (
		agent  = "agents:\n  lead:\n    plugin: claude\n"
		plugin = "generic_plugins:\n  p:\n    binary: p\n    ready_pattern: x\n"
		routes = agent + "routes:\n"
	)
	named := func(name string) string { return "agents:\n  " + name + ": {plugin: claude}\n" }
	template := func(text string) string { return routes + "  - {from: lead, to: lead, template: '" + text + "'}" }
	for _, test := range []struct {
		text string
		line int
		want string
	}{
		{"agnets:\n", 1, `unknown key "agnets"; did you mean "agents"?`},
		{agent + "    colour: red", 4, "use one of: plugin, role,"},
		{agent + "    x-note: hi", 4, `unknown key "x-note"`},
		{"agents:\n  lead:\n    plugn: claude", 3, `did you mean "plugin"?`},
		{"x-a: &a {plugin: claude, rol: r}\nagents: {a: *a, b: *a}", 1, `did you mean "role"?`},
		{agent + "  lead: {plugin: claude}", 4, `"lead" is already set on line 2`},
		{agent + "    permission: readonly\n    permissions: elevated", 5, "already set on line 4"},
		{"agents:\n  lead:\n", 2, `agent "lead" has no plugin`},
		{"agents:\n  lead: claude", 2, "write them as plugin: …"},
		{"agents:\n  - lead", 2, "agents takes keys with values"},
		{"agents:\n  lead: {plugin: acp}", 2, "has no command"},
		{"agents:\n  lead: {plugin: acp, command: 'a \"b c\"'}", 2, "[one, two]"},
		{agent + "    command: [x]", 4, "only for plugin: acp"},
		{"agents:\n  lead: {plugin: 'lua:gemnii'}", 2, `unknown connector "gemnii"; did you mean "gemini"?`},
		{"agents:\n  lead: {plugin: browser, browser: {url: 'https://a.example'}}", 2, "has no page"},
		{"agents:\n  lead:\n    plugin: browser\n    browser:\n      input: #prompt", 5, "# starts a comment"},
		{"agents:\n  lead: {plugin: browser, browser: {url: a.example}}", 2, "starts with https://"},
		{agent + "    browser: {url: 'https://a.example'}", 4, "only for plugin: browser"},
		{"agents:\n  lead: {plugin: acp, command: x, intercept: true}", 2, "no hosts to intercept"},
		{agent + "    intercept_domains: ['https://a.example/v1']", 4, "is not a host"},
		{"traffic: {max_size: lots}", 1, "such as 200MB"},
		{"worktrees: {root: build/trees}", 1, "outside it, such as ../shop-crux"},
		{"worktrees: {copy: [../.env]}", 1, "not inside the project"},
		{agent + "    sandbox: true", 4, "add worktree: true or permission: readonly"},
		{"agents:\n  lead: {plugin: acp, command: x, worktree: true, sandbox: true}", 2, "cannot confine the commands of a connector"},
		{"agents:\n  lead: {plugin: 'lua:gemini', permission: readonly, sandbox: true}", 2, "cannot confine"},
		{"sandbox: true", 1, "sandbox takes keys"},
		{"sandbox: {writable: [..]}", 1, "would let agents change your repository or the team file"},
		{"sandbox: {writable: [.crux/agents]}", 1, "would let agents change"},
		{"sandbox: {writable: [$HOME/.m2]}", 1, "no variable or pattern"},
		{"gates: [{name: test}]", 1, "this gate has no run"},
		{"gates: [{run: [go, test]}]", 1, "one shell command"},
		{agent + "review: leed", 4, `did you mean "lead"?`},
		{"just words", 1, "the file takes keys with values"},
		{"agents:\n  lead:\n    plugin: cluade", 3, `did you mean "claude"?`},
		{"agents:\n  lead:\n    plugin: aider", 3, "describe it under generic_plugins, or use one of: claude"},
		{agent + "    permission: read-only", 4, `did you mean "readonly"?`},
		{agent + "    restart: true", 4, "use one of: on-failure, always, never"},
		{agent + "    start_timeout: 60", 4, "has no unit; write 60s"},
		{agent + "    start_timeout: 0", 4, "too short"},
		{agent + "    turn_timeout: -1s", 4, "too short"},
		{agent + "    turn_timeout: soon", 4, "not a duration"},
		{agent + "    replicas: 0", 4, "1 or more"},
		{agent + "    replicas: 99999999999999999999", 4, "at most 1000"},
		{agent + "    model: [a]", 4, "takes a single value"},
		{agent + "    model: !big one", 4, "as a tag"},
		{agent + `    model: "a\0"`, 4, "NUL"},
		{agent + "    args: -i -q", 4, "takes a list"},
		{agent + "    args:\n      - # nothing", 5, "is empty"},
		{agent + "    env: [A=b]", 4, "NAME: value"},
		{agent + "    env: {A=b}", 4, "cannot name a variable"},
		{agent + "    workdir: ~", 4, `write "~"`},
		{agent + "    role: user", 4, "reserved"},
		{agent + "    replicas: 2\n  lead-2: {plugin: claude}", 5, `line 2 are both named "lead-2"`},
		{agent + "    allow: ['npm test; rm x']", 4, "no pattern or shell syntax"},
		{agent + "    can_message: [leed]", 4, `did you mean "lead"`},
		{agent + "    hooks: maybe", 4, "true or false"},
		{agent + "    budget: 1,000", 4, "500k"},
		{agent + "    budget: 0", 4, "sets no limit"},
		{agent + "    budget: $5", 4, "needs prices"},
		{"prices: {m: {input: 3}}", 1, "has no output"},
		{"notify: {webhook: example.com}", 1, "not a URL"},
		{"notify: {on: [blokced]}", 1, `did you mean "blocked"`},
		{named(`""`), 2, "is empty"},
		{named(`"a\e"`), 2, "control character"},
		{named(`"a "`), 2, "with a space"},
		{named(`"@a"`), 2, "starts with @"},
		{named("-a"), 2, "starts with -"},
		{named("All"), 2, "reserved"},
		{`project: {name: "a\nb"}`, 1, "control character"},
		{"limits:\n  max_hops: 2.5", 2, "whole number"},

		{"generic_plugins:\n  p:\n    binary: p", 2, `plugin "p" has no ready_pattern`},
		{"generic_plugins:\n  p:\n    binary: ''\n    ready_pattern: x", 2, "has no binary"},
		{"generic_plugins:\n  Claude: {binary: p, ready_pattern: x}", 2, "built-in adapter"},
		{plugin + "    busy_pattern: (a", 5, "missing closing )"},
		{plugin + "    busy_pattern: a(?!b)", 5, "no lookaround"},
		{plugin + `    busy_pattern: "\bx"`, 5, "backspace"},
		{plugin + "    capabilities: [file-editing]", 5, `did you mean "file_editing"?`},
		{plugin + "    capabilities: [web search]", 5, "snake_case"},

		{routes + "  - {from: laed, to: lead}", 5, `did you mean "lead"?`},
		{routes + "  - {from: '@lead', to: lead}", 5, `did you mean "lead"?`},
		{routes + "  - {from: lead, to: '@nobody'}", 5, "use one of: lead, @all, @lead"},
		{routes + "  - {from: lead}", 5, "this route has no to"},
		{routes + "  from: lead", 5, "routes takes a list"},
		{routes + "  - {from: lead, to: lead}\n  - {from: lead, to: lead}", 6, "repeats the one on line 5"},
		{routes + "  - {from: lead, to: lead, match: '['}", 5, "match is not a regular expression"},
		{routes + "  - from: lead\n    to: lead\n    template: {{.Reply}}", 7, "put quotes around"},
		{agent + "    role: r\n    replicas: 2\n  b: {plugin: claude, role: r}\nroutes: [{from: b, to: lead}]", 7, "give them another role"},
		{template("{{.reply}}"), 5, `did you mean ".Reply"?`},
		{template("{{if .Text}}{{else}}{{len $.Agnet}}{{end}}"), 5, `did you mean ".Agent"?`},
		{template("{{with .Text}}{{.}} {{.Reply}}{{end}}"), 5, "write $.Reply"},
		{template("{{Reply}}"), 5, "write a field like {{.Reply}}"},
		{template("{{range 9999999999}}x{{end}}"), 5, "cannot loop"},

		{agent + "   role: r\n    model: m\n", 4, "line this up"},
		{"# team\n\n" + agent + "    model: m\n   role: r\nlimits:\n", 7, "line this up"},
		{strings.ReplaceAll(agent+"   role: r\n", "\n", "\r\n"), 4, "line this up"},
		{agent + "    instructions: note: this\n    model: m", 4, "single quotes"},
		{agent + "\trole: r\n", 4, "tab"},
		{agent + "    role: \"r\n    model: m\n", 4, "close the quote"},
		{agent + "    role: \"r\n    model: \"m\"\n", 4, "close the quote"},
		{agent + "    args: [a, b\n    model: m\n", 4, "close the ["},
		{agent + "    <<: *none\n    model: m\n", 4, "define it above"},
		{agent + "    model: caf\xe9\n    role: r\n", 4, "UTF-8"},
		{plugin + `    busy_pattern: "\.\.\."`, 5, "use single quotes"},
		{routes + "  - from: lead\n    to: @all\n", 6, "starts with @"},
		{"```yaml\n" + agent + "```\n", 1, "Markdown fence"},
		{agent + "---\nlimits: {}\n", 4, "second YAML document"},
		{"agents: &a\n  lead:\n    <<: *a\n", 3, "inside its own anchor"},
	} {
		t.Run(test.want, func(t *testing.T) {
			got := loadProblems(t, newProject(t, test.text))
			if len(got) != 1 || got[0].Line != test.line || !strings.Contains(got[0].Message, test.want) {
				t.Errorf("%s\ngot:\n%v\nwant line %d: %s", test.text, got, test.line, test.want)
			}
		})
	}
}

//nolint:misspell // the slips are the input
func TestAllProblemsInOneRun(t *testing.T) {
	t.Setenv("CRUX_LIMITS_MAX_HOPS", "many")
	t.Chdir(Root(newProject(t, `routes:
  - {from: reviewer, to: reveiwer}
agents:
  reviewer:
    start_timeout: 60
    modle: opus
    plugin: claude
`)))
	equal(t, loadProblems(t, ".crux/config.yaml").Error(), `CRUX_LIMITS_MAX_HOPS: max_hops is "many"; write a whole number, 1 or more
.crux/config.yaml:2: to "reveiwer" is no agent or role; did you mean "reviewer"?
.crux/config.yaml:5: start_timeout 60 has no unit; write 60s for seconds, or use ms, m or h
.crux/config.yaml:6: unknown key "modle"; did you mean "model"?`)
}

func TestCausesThatAreHardToSee(t *testing.T) {
	t.Setenv("CRUX_AGENTS_A_B_MODEL", "m")
	bomb := "x-0: &a0 {model: m}\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	for text, want := range map[string]string{
		bomb + "agents: {a: *a59}":                               "use fewer aliases",
		"project:\n  name:\u00a0shop\n":                          ":2: this line has a no-break space",
		"project:\n\u00a0\u00a0name: shop\n":                     ":2: this line has a no-break space",
		"agents: {a-b: {plugin: claude}, a.b: {plugin: claude}}": "CRUX_AGENTS_A_B_MODEL: this variable fits more than one name",
	} {
		if got := loadProblems(t, newProject(t, text)).Error(); !strings.Contains(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestDamagedFilesLoadOrNameALine(t *testing.T) {
	full := contents(t, "testdata/full.yaml")
	path := newProject(t, "")
	pieces := []string{"", " ", "\n", "\r", "\t", ":", ": ", "- ", "? ", "[", "]", "{", "}", `"`, "'", "&a ", "*a", "<<: ", "!", "~", "#", "\n---\n", "\xff"}
	rapid.Check(t, func(r *rapid.T) {
		text := full
		for range rapid.IntRange(1, 4).Draw(r, "edits") {
			from := rapid.IntRange(0, len(text)).Draw(r, "from")
			to := min(from+rapid.IntRange(0, 20).Draw(r, "cut"), len(text))
			text = text[:from] + rapid.SampledFrom(pieces).Draw(r, "piece") + text[to:]
		}
		c, err := Load(write(t, path, text), adapters)
		found, _ := errors.AsType[Problems](err)
		if (c == nil) == (len(found) == 0) {
			r.Fatalf("got %+v and %v", c, err)
		}
		last := strings.Count(text, "\n") + strings.Count(text, "\r") + 1
		for _, p := range found {
			if p.Line < 1 || p.Line > last || strings.Contains(p.Message, "\n") || strings.Contains(p.Message, "%!") {
				r.Fatalf("%+v in\n%s", p, text)
			}
		}
	})
}
