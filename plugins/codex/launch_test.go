package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins"
)

const (
	session    = "01a2ad58-016a-7fd0-9951-12cebf8010f8"
	transcript = ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-"
)

// newHome makes a home folder with the given files, and an environment that names it.
func newHome(t *testing.T, files map[string]string) (dir string, getenv func(string) string) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(content, "$HOME", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir, func(name string) string { return map[string]string{"HOME": dir}[name] }
}

func mustLaunch(t *testing.T, cfg types.AgentConfig, launch plugins.LaunchContext) plugins.Command {
	t.Helper()
	if launch.Getenv == nil {
		_, launch.Getenv = newHome(t, nil)
	}
	command, err := New().Launch(cfg, launch)
	if err != nil {
		t.Fatal(err)
	}
	return command
}

// settingOf reads back what a command sets under a key.
func settingOf(command plugins.Command, key string) any {
	given, _ := cutSettings(command.Args, key)
	return given[key]
}

func TestFlags(t *testing.T) {
	for _, test := range []struct {
		cfg           types.AgentConfig
		want, without string
	}{
		{types.AgentConfig{Permission: types.PermissionReadonly}, "--sandbox read-only --ask-for-approval never", "network"},
		{types.AgentConfig{}, "--sandbox workspace-write --ask-for-approval on-request --no-daemon", "network"},
		{types.AgentConfig{Permission: types.PermissionElevated}, "on-request -c sandbox_workspace_write.network_access=true", "danger"},
		{types.AgentConfig{Permission: types.PermissionAutonomous}, "--sandbox danger-full-access --ask-for-approval never", "hook"},
		{types.AgentConfig{Model: "big"}, "--model big", "developer"},
		{types.AgentConfig{Model: "big", Args: []string{"-m", "small"}}, "-m small", "big"},
		{types.AgentConfig{Args: []string{"-s", "read-only"}}, "on-request", "--sandbox"},
		{types.AgentConfig{Args: []string{"--yolo"}}, "--yolo", "--ask-for-approval"},
	} {
		line := strings.Join(mustLaunch(t, test.cfg, plugins.LaunchContext{}).Args, " ")
		if !strings.Contains(line, test.want) || strings.Contains(line, test.without) {
			t.Errorf("%s\nwant %q and no %q", line, test.want, test.without)
		}
	}
	if _, _, err := New().LaunchCmd(types.AgentConfig{Permission: "root"}); err == nil {
		t.Error("an unknown tier was accepted")
	}
}

func TestInstructionsFollowTheUsers(t *testing.T) {
	const ours = "Say \"hi\",\n'''twice''' \\ 日本語"
	says := func(text string) string { return "developer_instructions = '" + text + "'\n" }
	for want, test := range map[string]struct {
		user, project string
		args          []string
	}{
		"":          {},
		"user":      {user: says("user")},
		"profile":   {user: says("user"), args: []string{"-p", "work"}},
		"project":   {user: says("user"), project: says("project")},
		"untrusted": {user: says("untrusted") + `projects."$HOME/shop".trust_level = "untrusted"`, project: says("project")},
		"no toml":   {project: says("project"), args: []string{"--config=developer_instructions=no toml"}},
	} {
		dir, getenv := newHome(t, map[string]string{
			".codex/config.toml": test.user, ".codex/work.config.toml": says("profile"),
			"shop/.git": "", "shop/.codex/config.toml": test.project, "shop/src/main.go": "",
		})
		cfg := types.AgentConfig{Instructions: ours, Args: test.args, Workdir: filepath.Join(dir, "shop", "src")}
		if got := settingOf(mustLaunch(t, cfg, plugins.LaunchContext{Getenv: getenv}), instructionsKey); got != strings.TrimSpace(want+"\n\n"+ours) {
			t.Errorf("%q: got %q", want, got)
		}
	}
}

func TestOnlyOurHooksAreTrusted(t *testing.T) {
	cfg := types.AgentConfig{Args: []string{"-c", `hooks.Stop=[{hooks=[{type="command",command="mine"}]}]`}}
	hooks := settingOf(mustLaunch(t, cfg, plugins.LaunchContext{Hook: []string{"crux", "hook"}, Recall: []string{"crux", "recall"}}), "hooks").(table)
	var trusted []string
	for id := range section(hooks, "state") {
		trusted = append(trusted, strings.TrimPrefix(id, "/<session-flags>/config.toml:"))
	}
	slices.Sort(trusted)
	want := []string{
		"permission_request:0:0", "post_tool_use:0:0", "pre_tool_use:0:0",
		"session_start:0:0", "session_start:1:0", "stop:1:0", "user_prompt_submit:0:0",
	}
	if !slices.Equal(trusted, want) || len(hooks["Stop"].([]any)) != 2 {
		t.Errorf("hooks: %v", hooks)
	}
}

func TestResume(t *testing.T) {
	empty := strings.Replace(session, "f8", "01", 1)
	dir, getenv := newHome(t, map[string]string{transcript + session + ".jsonl": line(0, "session_meta", ""), transcript + empty + ".jsonl": ""})
	for i, step := range []struct {
		session, instructions        string
		hooks, resumes, told, notice bool
	}{
		{session: strings.Replace(session, "f8", "00", 1), instructions: "old", hooks: true},
		{session: session, instructions: "old", hooks: true, resumes: true},
		{session: session, instructions: "new", hooks: true, resumes: true, told: true},
		{session: session, instructions: "old", hooks: true, resumes: true, told: true},
		{session: session, instructions: "new", resumes: true, notice: true},
		{session: "*", instructions: "new"},
		{session: empty, instructions: "new"},
	} {
		launch := plugins.LaunchContext{Dir: dir, Getenv: getenv, Session: step.session}
		if step.hooks {
			launch.Hook = []string{"crux", "hook"}
		}
		command := mustLaunch(t, types.AgentConfig{Instructions: step.instructions}, launch)
		line := strings.Join(command.Args, " ")
		if strings.HasPrefix(line, "resume "+session) != step.resumes || (command.Session == step.session) != step.resumes ||
			strings.Contains(line, "codex-instructions.md") != step.told || (command.Notice != "") != step.notice {
			t.Errorf("step %d: %+v", i, command)
		}
	}
}

func TestAnOfferThatCodexFetchedCountsAsSeen(t *testing.T) {
	_, getenv := newHome(t, map[string]string{
		".codex/models_cache.json": `{"models": [{"slug": "gpt-6-sol", "upgrade": null}, {"slug": "gpt-5.6-sol", "upgrade": {"model": "gpt-6-sol"}}]}`,
	})
	command := mustLaunch(t, types.AgentConfig{Model: "gpt-5.6-sol"}, plugins.LaunchContext{Getenv: getenv})
	if want := "notice.model_migrations={'gpt-5.6-sol' = 'gpt-6-sol'}"; !slices.Contains(command.Args, want) {
		t.Errorf("no %s in %q", want, command.Args)
	}
}

func TestWarnings(t *testing.T) {
	_, getenv := newHome(t, map[string]string{".codex/rules/default.rules": `prefix_rule(pattern=["git"], decision="allow")`})
	for want, cfg := range map[string]types.AgentConfig{
		"":                        {Permission: types.PermissionAutonomous, Allow: []string{"make"}},
		"cannot ask before each":  {Permission: types.PermissionStandard},
		"allow has no effect":     {Permission: types.PermissionElevated, NoHooks: true, Allow: []string{"make"}},
		"args set":                {Permission: types.PermissionElevated, Args: []string{"--yolo"}},
		"default.rules lets some": {Permission: types.PermissionReadonly},
	} {
		got := append(New().Check(cfg), New().Advise(cfg, getenv)...)
		if len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("got %q; want one with %q", got, want)
		}
	}
}
