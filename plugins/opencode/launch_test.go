package opencode

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins"
)

func environment(pairs ...string) func(string) string {
	return func(name string) string {
		if i := slices.Index(pairs, name); i >= 0 {
			return pairs[i+1]
		}
		return ""
	}
}

func mustLaunch(t *testing.T, cfg types.AgentConfig, launch plugins.LaunchContext) (plugins.Command, object) {
	t.Helper()
	command, err := New().Launch(cfg, launch)
	if err != nil {
		t.Fatal(err)
	}
	config, err := parseConfig(command.Env[configVariable] + command.Env["CRUX_"+configVariable])
	if err != nil {
		t.Fatal(err)
	}
	return command, config
}

// decide applies a config to the build agent as OpenCode does: the last rule that matches wins.
func decide(config object, permission, subject string) string {
	matches := func(pattern, text string) bool {
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		if start, open := strings.CutSuffix(expression, " .*"); open {
			expression = start + "( .*)?"
		}
		return regexp.MustCompile("^" + expression + "$").MatchString(text)
	}
	action := "allow"
	for _, scope := range []object{config, config.get("agent").(object).get("build").(object)} {
		for _, m := range scope.get("permission").(object) {
			rules, detailed := m.value.(object)
			if !detailed {
				rules = object{{"*", m.value}}
			}
			for _, r := range rules {
				if matches(m.key, permission) && matches(r.key, subject) {
					action = r.value.(string)
				}
			}
		}
	}
	return action
}

func TestTiersHoldAgainstTheUsersRules(t *testing.T) {
	const filed = `{
		// JSONC, as OpenCode takes it
		"permission": {"bash": "allow", "*": "allow", "webfetch": {"https://secret/*": "deny",},},
		"tools": {"db_drop": false},
		"agent": {"build": {"permission": {"bash": {"*": "allow", "npm test --prod*": "deny"}, "edit": "allow"}}}}`
	workdir := t.TempDir()
	if err := os.WriteFile(filepath.Join(workdir, "opencode.jsonc"), []byte(filed), 0o600); err != nil {
		t.Fatal(err)
	}
	asked := [][2]string{
		{"edit", "a.go"}, {"bash", "make"}, {"bash", "npm test -v"}, {"bash", "npm test --prod"}, {"bash", "npm testify"},
		{"external_directory", "/etc/*"}, {"db_query", "*"}, {"crux_send", "*"}, {"webfetch", "https://secret/a"}, {"task", "mine"},
	}
	for tier, want := range map[types.Permission]string{
		types.PermissionReadonly: "deny deny allow deny deny deny deny allow deny deny",
		types.PermissionStandard: "allow ask allow deny ask ask ask allow deny ask",
		types.PermissionElevated: "allow allow allow deny allow ask ask allow deny ask",
	} {
		cfg := types.AgentConfig{Permission: tier, Workdir: workdir, Allow: []string{"npm test"}}
		_, config := mustLaunch(t, cfg, plugins.LaunchContext{Getenv: environment("HOME", workdir)})
		user, _ := parseConfig(filed)
		config = user.merge(config)
		var got []string
		for _, a := range asked {
			got = append(got, decide(config, a[0], a[1]))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s decides %v as\n%v; want\n[%s]", tier, asked, got, want)
		}
		if action := decide(config, "db_drop", "*"); action != "deny" {
			t.Errorf("%s gives %s for a tool that is switched off", tier, action)
		}
	}
}

func TestAnAllowedCommandMayBePipedIntoAFilterThatNamesNoFile(t *testing.T) {
	_, config := mustLaunch(t, types.AgentConfig{Allow: []string{"make test"}}, plugins.LaunchContext{Getenv: environment()})
	for command, want := range map[string]string{
		"tail": "allow", "tail -n 5": "allow", "head -50": "allow", "tail -n 5 ../notes": "ask", "head ../notes": "ask", "tail > notes": "ask",
	} {
		if got := decide(config, "bash", command); got != want {
			t.Errorf("%s: %s; want %s", command, got, want)
		}
	}
}

func TestConfigFilesWinInOpenCodesOrder(t *testing.T) {
	home := t.TempDir()
	for _, dir := range []string{".config/opencode", "shop", "shop/sub", "shop/sub/.opencode", "shop/.opencode", ".opencode"} {
		if err := errors.Join(os.MkdirAll(filepath.Join(home, "shop/.git"), 0o700), os.MkdirAll(filepath.Join(home, dir), 0o700),
			os.WriteFile(filepath.Join(home, dir, "opencode.json"), []byte(`{"default_agent": "`+dir+`"}`), 0o600)); err != nil {
			t.Fatal(err)
		}
		if got := serverFiles.read(filepath.Join(home, "shop/sub"), environment("HOME", home)).get("default_agent"); got != dir {
			t.Errorf("the file in %v wins over that in %s", got, dir)
		}
	}
}

func TestLaunchKeepsTheUsersInlineConfig(t *testing.T) {
	const inline = `{"instructions": ["mine.md"], "mcp": {"own": {"url": "http://x//y"}}, "permission": {"z": "ask", "a": "ask"}}`
	dir := t.TempDir()
	cfg := types.AgentConfig{Instructions: "Be brief.", Env: map[string]string{configVariable: inline}}
	command, config := mustLaunch(t, cfg, plugins.LaunchContext{Dir: dir, Tools: []string{"crux", "mcp"}, Getenv: environment(configVariable, inline)})
	text, _ := config.MarshalJSON()
	path := filepath.Join(dir, "opencode-instructions.md")
	for _, part := range []string{`["mine.md","` + path + `"]`, `"http://x//y"`, `"command":["crux","mcp"]`, `{"z":"ask","a":"ask","bash *"`} {
		if !strings.Contains(string(text), part) {
			t.Errorf("no %s in %s", part, text)
		}
	}
	if written, _ := os.ReadFile(path); string(written) != cfg.Instructions {
		t.Errorf("instructions %q", written)
	}
	if args := strings.Join(command.Args, " "); strings.Contains(args, "mine.md") {
		t.Errorf("the config, which may hold keys, is in the arguments: %s", args)
	}
}

func TestLaunchArguments(t *testing.T) {
	s := newStore(t)
	s.session("known", "", "/work", "Title")
	s.session("moved", "", "/earlier", "Title")
	for _, c := range []struct {
		cfg           types.AgentConfig
		session, want string
	}{
		{types.AgentConfig{Model: "a/b", Permission: types.PermissionAutonomous}, "known", "--model a/b --auto --session known"},
		{types.AgentConfig{}, "deleted", ""},
		{types.AgentConfig{}, "moved", ""},
		{types.AgentConfig{Model: "a/b", Args: []string{"-c", "-m", "c/d"}}, "known", "-c -m c/d"},
	} {
		c.cfg.Workdir = "/work"
		command, _ := mustLaunch(t, c.cfg, plugins.LaunchContext{Session: c.session, Getenv: s.getenv})
		if got := strings.Join(command.Args, " "); got != c.want {
			t.Errorf("arguments %q; want %q", got, c.want)
		}
		if resumed := command.Session == c.session; resumed != (c.session == "known") {
			t.Errorf("the conversation %s became %q", c.session, command.Session)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for want, cfg := range map[string]types.AgentConfig{
		"PROVIDER/MODEL":     {Model: "sonnet"},
		"unknown permission": {Permission: "root"},
		configVariable:       {Env: map[string]string{configVariable: "[]"}},
	} {
		if _, err := New().Launch(cfg, plugins.LaunchContext{Getenv: func(name string) string { return cfg.Env[name] }}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v; want %q in it", err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	if got := New().Check(types.AgentConfig{Model: "a/b", Allow: []string{"make"}}); got != nil {
		t.Errorf("warnings for sound settings: %q", got)
	}
	cfg := types.AgentConfig{Model: "b", Permission: types.PermissionReadonly, Allow: []string{"make"}, Args: []string{"--auto"}}
	if got := New().Check(cfg); len(got) != 3 {
		t.Errorf("warnings %q; want one each for model, args and allow", got)
	}
}
