package config

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/text/encoding/unicode"

	"crux/generic"
	"crux/internal/testutil"
	"crux/pkg/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var adapters = []string{"claude"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// newProject makes a project named shop and returns its team file.
func newProject(t *testing.T, text string) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), "shop", ".crux", "config.yaml"), text)
}

func loadPath(t *testing.T, path string) *Config {
	t.Helper()
	c, err := Load(path, adapters)
	must(t, err)
	return c
}

func load(t *testing.T, text string) *Config {
	t.Helper()
	return loadPath(t, newProject(t, text))
}

// TestEveryKey is the place to test a new key: set it in testdata/full.yaml, and expect it here.
func TestEveryKey(t *testing.T) {
	path := newProject(t, contents(t, "testdata/full.yaml"))
	root := Root(path)
	first := types.AgentConfig{
		Name: "lead-1", Plugin: "claude", Role: "orchestrator", Permission: types.PermissionElevated,
		Model: "opus", Instructions: "Plan.\nDelegate.\n", Args: []string{"--verbose", "1.10", "010", "true"},
		Env: map[string]string{"API_Key": "${KEY}", "VERSION": "1.10", "EMPTY": ""}, Unset: []string{"GONE"},
		Workdir: filepath.Join(root, "src"), Restart: types.RestartAlways, StartTimeout: 90 * time.Second, StallTimeout: 15 * time.Minute,
		Allow: []string{"npm test"}, NoHooks: true, DenyAfter: 10 * time.Minute, CanMessage: []string{"orchestrator"}, Account: "claude",
		Budget: types.Budget{Tokens: 1_500_000},
	}
	second := first
	second.Name = "lead-2"
	want := &Config{
		Path: path, Root: root, Project: struct{ Name string }{"café"},
		Agents: []types.AgentConfig{first, second, {
			Name: "engineer", Plugin: "my-tool", Role: "engineer", Permission: types.PermissionStandard,
			Workdir: root, Restart: types.RestartOnFailure, StartTimeout: time.Minute, TurnTimeout: 30 * time.Minute, StallTimeout: 15 * time.Minute,
		}},
		Plugins: map[string]generic.Spec{
			"my-tool": {
				Name: "My Custom Tool", Binary: "my-tool", Args: []string{"--interactive"},
				Capabilities: []types.Capability{types.CapCodeGeneration, types.CapFileEditing, "sql"},
				ApproveKeys:  []string{"y", "Enter"}, DenyKeys: []string{"n"},
				Patterns: generic.Patterns{
					ReadyPattern: "^> $", BusyPattern: `\.\.\.$`, ErrorPattern: "Error: (.+)",
					RateLimitPattern: "^rate limit", UnreachablePattern: "^503", BlockedPattern: `\[y/n\]`,
					ReadyLines: 2, Backoff: time.Minute, Settle: 50 * time.Millisecond,
				},
			},
			"Small.1": {
				Name: "Small.1", Binary: filepath.Join(root, "bin", "small"),
				Patterns: generic.Patterns{ReadyPattern: `\$ $`, ReadyLines: 1, Backoff: 30 * time.Second},
			},
		},
		Routes: []Route{{From: "engineer", To: "orchestrator", Match: "done", Template: "{{.Reply}}, {{.Text}}, {{.Agent}}"}},
		Work: Work{
			SetupTimeout: 10 * time.Minute, Hooks: true, Retries: 3, Rounds: 3, HandOverAfter: 5 * time.Minute,
			Merge: MergeManual, Forge: Forge{Remote: "origin", Poll: 30 * time.Second, Rounds: 5},
		},
		Traffic: struct{ MaxSize int64 }{200 << 20},
		Keep:    Keep{Messages: Forever, Events: 36 * time.Hour, Traffic: 30 * 24 * time.Hour},
		Limits:  Limits{MaxHops: 5, MaxAttempts: 10, MaxQueue: 10000, MaxRate: 60},
		Prices:  map[string]Price{"Opus-4.1": {Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3}},
		Budget:  types.Budget{Cost: 20, Daily: true}, KeepAwake: true,
		Notify: Notify{
			Tmux: true, Desktop: true, Command: []string{"say", "-v"}, Webhook: "${HOOK}",
			On: []types.NoticeCause{types.CauseBlocked, types.CauseIdle},
		},
	}
	got := loadPath(t, path)
	wantJSON, err := json.Marshal(want)
	must(t, err)
	if fields := testutil.LostFields(t, wantJSON, got); fields != nil {
		t.Fatalf("testdata/full.yaml gives other values for %s; if that is a new key, add its value or its default to this test", fields)
	}
	equal(t, got, want)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	full := contents(t, "testdata/full.yaml")
	crlf := strings.ReplaceAll(full, "\n", "\r\n")
	little, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	must(t, err)
	big, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(full)
	must(t, err)
	t.Setenv("HOME", "/home/ada")

	const plain = "agents: {a: {plugin: claude}}"
	for name, pair := range map[string][2]string{
		"BOM":             {"\ufeff" + full, full},
		"CRLF":            {crlf, full},
		"UTF-16LE":        {little, full},
		"UTF-16BE":        {big, full},
		"document marks":  {"---\n" + full + "---\n", full},
		"comments only":   {"# nothing\n", ""},
		"empty sections":  {"project:\nagents:\ngeneric_plugins: {}\nroutes: []\nlimits: ~\n", ""},
		"empty values":    {"agents: {a: {plugin: claude, role: , restart: , args: , env: {}, replicas: 1}}", plain},
		"letter case":     {"Agents: {a: {Plugin: Claude, permissions: Standard, restart: ON-FAILURE, start_timeout: 60 S}}", plain},
		"one word":        {"agents: {a: {plugin: claude, args: -i}}", "agents: {a: {plugin: claude, args: [-i]}}"},
		"home":            {"agents: {a: {plugin: claude, workdir: ~/src}}", "agents: {a: {plugin: claude, workdir: /home/ada/src}}"},
		"program in home": {"generic_plugins: {p: {binary: ~/p, ready_pattern: x}}", "generic_plugins: {p: {binary: /home/ada/p, ready_pattern: x}}"},
		"block pattern":   {"generic_plugins:\n p:\n  binary: p\n  ready_pattern: |\n   ^> $\n", "generic_plugins: {p: {binary: p, ready_pattern: '^> $'}}"},
		"merges": {
			"x-a: &a {model: first, permission: readonly}\nx-b: &b {model: second, plugin: claude, role: r}\n" +
				"agents: {a: {role: own, <<: [*a, *b], permissions: elevated}, b: *b}",
			"agents: {a: {plugin: claude, model: first, role: own, permission: elevated}, b: {model: second, plugin: claude, role: r}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := newProject(t, pair[0])
			got := loadPath(t, path)
			equal(t, got, loadPath(t, write(t, path, pair[1])))
		})
	}
}

func TestEmptyFile(t *testing.T) {
	c := load(t, "")
	equal(t, c.Project.Name, "shop")
	equal(t, c.Limits, Limits{MaxHops: 20, MaxAttempts: 10, MaxQueue: 10000, MaxRate: 60})
	equal(t, len(c.Agents), 0)
}

func TestNamesKeepTheirSpellingAndOrder(t *testing.T) {
	c := load(t, `x-c: &c {plugin: claude}
agents: {Zoë's bot: *c, gpt-4.1: *c, Bot: *c, bot: *c, 'C# "dev"': *c, 010: *c, w: {<<: *c, replicas: 2}}`)
	var got []string
	for _, a := range c.Agents {
		got = append(got, a.Name+"/"+a.Role)
	}
	equal(t, got, []string{"Zoë's bot/Zoë's bot", "gpt-4.1/gpt-4.1", "Bot/Bot", "bot/bot", `C# "dev"/C# "dev"`, "010/010", "w-1/w", "w-2/w"})
}

func TestOverrides(t *testing.T) {
	path := newProject(t, contents(t, "testdata/full.yaml"))
	want := loadPath(t, path)
	for name, text := range map[string]string{
		"CRUX_PROJECT_NAME":                          "other",
		"CRUX_LIMITS_MAX_HOPS":                       "7",
		"CRUX_LIMITS_MAX_QUEUE":                      "8",
		"CRUX_AGENTS_LEAD_MODEL":                     "1.10",
		"CRUX_AGENTS_ENGINEER_PERMISSIONS":           "READONLY",
		"CRUX_GENERIC_PLUGINS_SMALL_1_READY_PATTERN": "^% $",
		// These name no single key, or are empty.
		"CRUX_AGENT": "lead", "CRUX_AGENTS": "x", "CRUX_AGENTS_LEAD_ARGS": "x", "CRUX_AGENTS_NOBODY_MODEL": "x",
		"CRUX_ROUTES_TO": "x", "CRUX_AGENTS_LEAD_ROLE": "",
	} {
		t.Setenv(name, text)
	}
	want.Project.Name = "other"
	want.Limits.MaxHops, want.Limits.MaxQueue = 7, 8
	want.Agents[0].Model, want.Agents[1].Model = "1.10", "1.10"
	want.Agents[2].Permission = types.PermissionReadonly
	small := want.Plugins["Small.1"]
	small.ReadyPattern = "^% $"
	want.Plugins["Small.1"] = small
	equal(t, loadPath(t, path), want)
	equal(t, load(t, "").Limits.MaxHops, 7)
}

func TestUnreadableFile(t *testing.T) {
	if _, err := Load(filepath.Join(t.TempDir(), "config.yaml"), nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	for _, path := range []string{t.TempDir(), newProject(t, strings.Repeat("#", maxFileSize+1))} {
		if _, err := Load(path, nil); err == nil || !strings.Contains(err.Error(), "not a plain file of at most 4 MiB") {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

func TestExpand(t *testing.T) {
	const written = "${A}/${NONE}/$A/$${A}/${A:-x}/$$/${B}"
	agent := types.AgentConfig{Env: map[string]string{"K": written}}
	got := Expand(agent, func(name string) string { return map[string]string{"A": "a", "B": "${A}"}[name] })
	equal(t, got.Env["K"], "a//$A/${A}/${A:-x}/$$/${A}")
	equal(t, agent.Env["K"], written)
}

func TestMergeIsAutoOnlyWhereSomethingChecks(t *testing.T) {
	const agents = "agents: {a: {plugin: claude}}\n"
	for text, want := range map[string]bool{"": false, "merge: auto": true, "review: a": true, "gates: [make]": true, "gates: [make]\nmerge: manual": false} {
		equal(t, load(t, agents+text).Work.Merge == MergeAuto, want)
	}
	equal(t, load(t, "gates: [make, {name: unit, run: go test, timeout: 1s, retries: 0, exclusive: true}]").Work.Gates,
		[]Gate{{"make", "make", 10 * time.Minute, 1, false}, {"unit", "go test", time.Second, 0, true}})
}
