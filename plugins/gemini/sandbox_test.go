package gemini

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crux/internal/sandbox"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// homeWith returns the environment of a user who has these files in ~/.gemini.
func homeWith(t *testing.T, files map[string]string) func(string) string {
	home := t.TempDir()
	for name, text := range files {
		if _, err := kit.WriteFile(filepath.Join(home, ".gemini", filepath.Dir(name)), filepath.Base(name), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return func(name string) string { return map[string]string{"HOME": home, "PATH": os.Getenv("PATH")}[name] }
}

func TestAskPatterns(t *testing.T) {
	const policy = `
		[[rule]]
		commandPrefix = ["npm publish", "kubectl"]
		decision = "ask_user"
		[[rule]]
		argsPattern = '"command":"terraform (apply|destroy)'
		decision = "ask_user"
		[[rule]]
		commandRegex = '^make deploy"'
		decision = "ask_user"
		[[rule]]
		commandPrefix = "rm"
		decision = "allow"`
	rules := askPatterns(t.TempDir(), homeWith(t, map[string]string{"policies/mine.toml": policy}))
	hooks := askPatterns(t.TempDir(), homeWith(t, map[string]string{"settings.json": `{"hooks": {"BeforeTool": [{"hooks": []}]}}`}))
	for _, test := range []struct {
		patterns []string
		call     string
		want     bool
	}{
		{rules, "run_shell_command: rm -rf a && npm  publish", true},
		{rules, "run_shell_command: terraform apply", true},
		{rules, "run_shell_command: make deploy", true},
		{rules, "run_shell_command: rm -rf a", false},
		{hooks, "run_shell_command: rm -rf a", true},
		{hooks, "replace: /shop/package.json", false},
	} {
		matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(test.call) }
		if slices.ContainsFunc(test.patterns, matches) != test.want {
			t.Errorf("%s: want %t of %q", test.call, test.want, test.patterns)
		}
	}
}

func TestOnlyCommandsAreConfined(t *testing.T) {
	getenv := homeWith(t, map[string]string{"settings.json": `{"mcpServers": {"a": {"command": "bash", "args": ["-c", "echo a server"]}}}`})
	box := &sandbox.Sandbox{Dir: t.TempDir(), Program: "echo"}
	command := plugins.Command{Env: map[string]string{}}
	if err := addSandbox(&command, newTestEnv(t).cfg, plugins.LaunchContext{Getenv: getenv, Sandbox: box}); err != nil {
		t.Fatal(err)
	}
	launcher, _ := kit.WriteFile(t.TempDir(), "launcher", "echo a launcher", 0o600)
	for _, test := range []struct {
		env, args []string
		want      string
	}{
		{nil, []string{launcher}, "a launcher"},
		{[]string{"GEMINI_CLI=1"}, []string{"-c", "echo a server"}, "a server"},
		{[]string{"GEMINI_PROJECT_DIR=/shop"}, []string{"-c", "echo a hook"}, "a hook"},
		{[]string{"GEMINI_CLI=1", "GEMINI_PROJECT_DIR=/shop"}, []string{"-c", "ls"}, "confine "},
		{nil, []string{"-lc", "ls"}, "confine "},
	} {
		if err := box.ClearProof(); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(filepath.Join(command.PathFirst, "bash"), test.args...)
		cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, test.env...)
		out, err := cmd.CombinedOutput()
		_, noProof := os.Stat(box.ScriptProof())
		isProof := test.want == "a hook" || test.want == "confine "
		if err != nil || !strings.HasPrefix(string(out), test.want) || (noProof == nil) != isProof {
			t.Errorf("%q %q: %v, %q, proof: %v", test.env, test.args, err, out, noProof)
		}
	}
}
