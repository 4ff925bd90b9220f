package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins"
)

// testEnv is a home and a project for one test.
type testEnv struct {
	*testing.T
	home    string
	cfg     types.AgentConfig
	context plugins.LaunchContext
}

func newTestEnv(t *testing.T) *testEnv {
	s := &testEnv{T: t, home: t.TempDir(), cfg: types.AgentConfig{Workdir: t.TempDir()}}
	s.context = plugins.LaunchContext{
		Dir: filepath.Join(s.cfg.Workdir, ".crux", "a"), Hook: []string{"/opt/crux", "hook"}, Recall: []string{"/opt/crux", "recall"},
		Tools: []string{"/opt/crux", "mcp"}, Identity: []string{"CRUX_TOKEN"},
		Getenv: func(name string) string { return map[string]string{"HOME": s.home, "CRUX_TOKEN": "hush"}[name] },
	}
	return s
}

func (s *testEnv) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *testEnv) write(path, content string) {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(content), 0o600))
}

func (s *testEnv) read(path string) string {
	s.Helper()
	data, err := os.ReadFile(path)
	s.must(err)
	return string(data)
}

func (s *testEnv) launch() plugins.Command {
	s.Helper()
	command, err := New().Launch(s.cfg, s.context)
	s.must(err)
	return command
}

func (s *testEnv) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestLaunchByTier(t *testing.T) {
	for permission, want := range map[types.Permission][2]string{
		types.PermissionReadonly:   {"default", `toolName = "run_shell_command"` + "\ndecision = \"deny\""},
		types.PermissionStandard:   {"auto_edit", `commandPrefix = ["npm test"]` + "\nallowRedirection = true\ndecision = \"allow\"\npriority = 0"},
		types.PermissionElevated:   {"auto_edit", shellTool + "\ndecision = \"allow\""},
		types.PermissionAutonomous: {"yolo", `"ask_user"` + "\ndecision = \"deny\""},
	} {
		s := newTestEnv(t)
		s.cfg.Permission, s.cfg.Allow, s.cfg.Model = permission, []string{"npm test"}, "m"
		s.contains(strings.Join(s.launch().Args, " "), "--approval-mode "+want[0], "--model m")
		s.contains(s.read(filepath.Join(s.context.Dir, policyFile)), want[1], `mcpName = "crux"`)
	}
	if _, _, err := New().LaunchCmd(types.AgentConfig{Permission: "all"}); err == nil {
		t.Error("an unknown tier was accepted")
	}
}

func TestLaunchKeepsTheUsersPoliciesAndFlags(t *testing.T) {
	s := newTestEnv(t)
	s.contains(strings.Join(s.launch().Args, " "), "--policy "+filepath.Join(s.home, ".gemini", "policies"))
	s.write(userFile(s.context.Getenv), `{"policyPaths": ["$HOME/rules"]} // mine`)
	s.contains(strings.Join(s.launch().Args, " "), "--policy "+s.home+"/rules")

	s.cfg.Model, s.cfg.Args = "m", []string{"-m", "other", "--yolo", "--resume", "latest"}
	command := s.launch()
	if slices.ContainsFunc(command.Args, func(arg string) bool { return arg == "--model" || arg == "--approval-mode" || arg == "--session-id" }) {
		t.Errorf("crux's flags clash with the user's: %q", command.Args)
	}
	s.contains(strings.Join(New().Check(s.cfg), "\n"), "approval mode")
}

func TestLaunchResumesOnlyWhatIsLeft(t *testing.T) {
	const taken = `{"$set":{"messages":[{"id":"c","type":"user","content":[{"text":"<session_context>"}]}]}}`
	for name, c := range map[string]struct {
		lines   []string
		resumed bool
	}{
		"a turn":            {[]string{prompt(1, "hi"), reply(2, "hello")}, true},
		"no turn":           {[]string{taken}, false},
		"a turn taken back": {[]string{prompt(1, "hi"), taken, note(2, "error", "[API Error: no]")}, false},
		"a turn rewound":    {[]string{prompt(1, "hi"), reply(2, "hello"), `{"$rewindTo":"1"}`}, false},
	} {
		s := newTestEnv(t)
		s.context.Session = thisSession
		s.transcript("10-00", thisSession, c.lines...)
		s.transcript("10-05", thisSession, taken) // the stub of an earlier resume
		if command := s.launch(); slices.Contains(command.Args, "--resume") != c.resumed || (command.Session == thisSession) != c.resumed {
			t.Errorf("%s: session %s, args %q", name, command.Session, command.Args)
		}
	}
}

func TestALostConversationGetsAnotherName(t *testing.T) {
	for _, args := range [][]string{nil, {"--session-id", thisSession}} {
		s := newTestEnv(t)
		s.cfg.Args, s.context.Session = args, thisSession
		if command := s.launch(); command.Session == thisSession || !slices.Contains(command.Args, command.Session) {
			t.Errorf("with %q: session %s, args %q", args, command.Session, command.Args)
		}
	}
}
