//go:build e2e

package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"crux/e2e/testprog"
	"crux/internal/api"
	"crux/internal/project"
	"crux/plugins/claude"
	"crux/supervisor"
)

// TestScripts runs the sessions in testdata against real tmux. The commands that
// they have beyond testscript's are in script_commands_test.go.
func TestScripts(t *testing.T) {
	// The sessions start crux hundreds of times, so it has no race detector.
	bin := t.TempDir()
	if err := testprog.Build(filepath.Join(bin, "crux"), "crux/cmd/crux"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: setUp, Cmds: scriptCommands})
}

// repl is the agent of most sessions. It runs each line as a shell command.
const repl = `#!/bin/sh
while printf '%s' "${PROMPT:-repl> }"; IFS= read -r line; do eval "$line"; done
`

// setUp gives a session a PATH with no coding agent and no REPL but sh, whatever
// this machine has. $WORK/bin comes first, for a session's own programs.
func setUp(env *testscript.Env) error {
	tools := filepath.Join(env.WorkDir, ".tools")
	if err := os.Mkdir(tools, 0o700); err != nil {
		return err
	}
	for _, name := range []string{"crux", "tmux", "sh", "env", "cat", "sleep"} {
		path, err := exec.LookPath(name)
		if err != nil {
			return fmt.Errorf("the tests need %s: %w", name, err)
		}
		if name == "tmux" { // the log tells `nothing-left` which sockets were in use
			err = os.WriteFile(filepath.Join(tools, name), fmt.Appendf(nil, tmuxWrapper, tools, path), 0o700)
		} else {
			err = os.Symlink(path, filepath.Join(tools, name))
		}
		if err != nil {
			return err
		}
	}
	screens, err := filepath.Abs("../../plugins/claude/testdata/screens")
	if err != nil {
		return err
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return fmt.Errorf("the tests need git: %w", err)
	}
	env.Setenv("GIT", git) // for the sessions that put it on their PATH
	env.Setenv("PATH", filepath.Join(env.WorkDir, "bin")+":"+tools)
	env.Setenv("HOME", env.WorkDir)
	env.Setenv("CRUX_IGNORE_GLOBAL_DIRS", "1")
	env.Setenv("SCREENS", screens)
	env.Setenv("TESTED", claude.TestedVersion)
	env.Defer(func() { stopTeams(env) })
	return os.WriteFile(filepath.Join(tools, "repl"), []byte(repl), 0o700)
}

// stopTeams stops every team of a session, however the session ended.
func stopTeams(env *testscript.Env) {
	err := filepath.WalkDir(env.WorkDir, func(path string, _ fs.DirEntry, _ error) (err error) {
		if root, ok := strings.CutSuffix(path, "/.crux"); ok {
			_, err = supervisor.Stop(context.Background(), api.NewClient(project.Project(root)), version())
		}
		return err
	})
	if err != nil {
		env.T().Fatal(err)
	}
}

// tmuxWrapper logs the argument after the first -S, and then runs tmux.
const tmuxWrapper = `#!/bin/sh
for argument; do
	[ "$last" = -S ] && echo "$argument" && break
	last=$argument
done >>'%s/sockets'
exec '%s' "$@"
`
