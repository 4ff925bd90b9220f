//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"crux/internal/project"
)

// installCrux puts crux in a folder of its version's, as a package manager does.
func (tm *team) installCrux(version string) string {
	tm.Helper()
	path := filepath.Join(tm.home, "versions", version, "crux")
	must(tm, os.MkdirAll(filepath.Dir(path), 0o700))
	tm.mustSucceed(tm.start("", "cp", cruxBinary, path)(), "cp")
	return path
}

// replaceCrux puts a program that fails in the place of the installed one. Another
// version need not speak the same protocols, so it must never run.
func (tm *team) replaceCrux() {
	tm.write(tm.daemon+".new", "#!/bin/sh\nexit 9\n")
	must(tm, os.Rename(tm.daemon+".new", tm.daemon))
}

func TestTheProgramIsReplacedAndRemoved(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, fmt.Sprintf("agents: {a: {plugin: acp, command: %q}, mate: {plugin: fake}, seen: {plugin: fake, intercept: true, intercept_domains: [localhost]}}", acpBinary()))
	tm.daemon = tm.installCrux("1.0")
	tm.crux("up")
	before := tm.processes()
	// A crash of the ACP agent makes its host start a new worker, which starts crux's MCP server.
	useAll := func(text string) {
		t.Helper()
		tm.mustFail(1, "failed", "send", "a", "exit 3", "--wait")
		contains(t, tm.ask("a", `call send {"to": "mate", "text": "say `+text+`", "wait": true}`), text)
	}

	tm.replaceCrux()
	useAll("replaced")
	must(t, os.RemoveAll(filepath.Dir(tm.daemon)))
	tm.crux("restart", "seen")
	equal(t, tm.ask("seen", "say restarted"), "restarted")

	tm.killSupervisor()
	tm.daemon = tm.installCrux("2.0")
	tm.crux("up")
	useAll("adopted")
	tm.expectPrompts("mate", "say replaced", "say adopted")
	equal(t, fmt.Sprint(tm.processes()[:3]), fmt.Sprint(before[:3]))

	tm.expectDownKills(tm.processes()...)
	copies, err := filepath.Glob(project.Project(tm.root).State("running", "*", "crux"))
	must(t, err)
	equal(t, len(copies), 0)
}
