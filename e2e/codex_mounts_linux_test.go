//go:build e2e && agents

package e2e

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"testing"

	"crux/e2e/realagent"
	"crux/internal/sandbox"
	"crux/pkg/types"
	"crux/plugins"
	codexplugin "crux/plugins/codex"
)

// A mount point that Codex removes from a shared folder fails the command that another Codex is starting.
// This test also finds a name that a new version protects.
func TestConformanceOfCodexMountPoints(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.NotFoundHandler()) // no model is called
	t.Cleanup(api.Close)
	agent, err := realagent.Codex(t.TempDir(), api.URL)
	must(t, err)
	worktree, temp, cache := t.TempDir(), t.TempDir(), t.TempDir()
	box := &sandbox.Sandbox{Dir: t.TempDir(), Temp: temp, Writable: []string{worktree, temp, cache}, Env: map[string]string{"TMPDIR": temp}}
	launch := plugins.LaunchContext{Dir: t.TempDir(), Sandbox: box, Getenv: func(name string) string { return agent.Env[name] }}
	command, err := codexplugin.Plugin{}.Launch(types.AgentConfig{Workdir: worktree, Sandbox: true}, launch)
	must(t, err)

	flags := command.Probe[:slices.Index(command.Probe, "--")+1]
	const list = `test ! -w "$0/.git" && test ! -w "$0/.aws" && ls -A "$0"`
	cmd := exec.Command(agent.Binary, slices.Concat(flags, []string{"/bin/sh", "-c", list, cache})...)
	cmd.Dir = worktree
	cmd.Env = agent.Environ()
	cmd.Stderr = t.Output()
	during, err := cmd.Output()
	must(t, err)

	cmd = exec.Command("ls", "-A", cache)
	cmd.Env = agent.Environ()
	after, err := cmd.Output()
	must(t, err)
	equal(t, string(after), string(during))
}
