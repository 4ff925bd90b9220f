// Package git runs git commands for package worktree and parses their output. It knows
// nothing of tasks or agents.
//
// The commands run no hooks and never prompt. Start reading at Client.Output, through which
// every command goes.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"crux/internal/proc"
	"crux/internal/project"
)

// configOverrides turn off the settings that would run a program of the user's, wait for input,
// leave a process behind, or change what a command does.
var configOverrides = []string{
	"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=", "-c", "core.quotePath=false",
	"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "rerere.enabled=false",
	"-c", "merge.autoStash=false", "-c", "merge.verifySignatures=false",
	"-c", "submodule.recurse=false", "-c", "color.ui=false", "-c", "color.grep=false",
}

// removedVariables are not passed to child processes. They would point git at another repository,
// as when crux runs inside a git hook, or make the child count as an agent's process.
var removedVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_CONFIG", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF",
	"GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", project.TokenVariable, project.AgentVariable, proc.MarkVariable,
}

// Command prepares a child process with no terminal and with a clean environment for git. It also
// suits commands that may run git, such as gates. When ctx ends, the process and its descendants
// are killed. mark is the value of proc.MarkVariable.
func Command(ctx context.Context, dir, mark, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(removedVariables, name)
	})
	cmd.Env = append(cmd.Env, proc.MarkVariable+"="+mark, "GIT_TERMINAL_PROMPT=0")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return proc.Terminate(proc.Family{Root: cmd.Process.Pid}) }
	cmd.WaitDelay = time.Second // a background process may keep the output open
	return cmd
}

// Client runs git in one folder. It is a value: copy it, and change the copy's fields as needed.
type Client struct {
	Dir string
	// Mark is the process mark of each command, by which it can be found and killed after a crash.
	Mark string
	// Options come before the subcommand.
	Options []string
	// IndexFile, if set, is used instead of the worktree's index.
	IndexFile string
	// Env is added to the environment.
	Env []string
	// Stdout, if set, receives the standard output, and Output then returns "".
	Stdout io.Writer

	input string
	// failIfUnreadable turns git's warning about an unreadable folder into an error.
	failIfUnreadable bool
}

// MarkEnv returns Mark as an environment entry.
func (g Client) MarkEnv() string { return proc.MarkVariable + "=" + g.Mark }

// WithInput returns a client that passes input on standard input.
func (g Client) WithInput(input string) Client {
	g.input = input
	return g
}

// WithLines is WithInput for a list of lines.
func (g Client) WithLines(lines []string) Client {
	return g.WithInput(strings.Join(lines, "\n") + "\n")
}

// WithPaths is WithInput for a list of paths, for a command that is given -z.
func (g Client) WithPaths(paths []string) Client {
	return g.WithInput(strings.Join(paths, "\x00") + "\x00")
}

// PinAuthor makes the currently configured user the author of all later commits. Otherwise an agent
// could change the author with `git config`.
func (g *Client) PinAuthor(ctx context.Context) {
	name, _ := g.Output(ctx, "config", "user.name")
	email, _ := g.Output(ctx, "config", "user.email")
	g.Options = append(g.Options,
		"-c", "user.name="+cmp.Or(name, "crux"),
		"-c", "user.email="+cmp.Or(email, os.Getenv("EMAIL"), "crux@localhost"))
}

// Output runs a command and returns its output, without the final newline.
func (g Client) Output(ctx context.Context, args ...string) (string, error) {
	cmd := Command(ctx, g.Dir, g.Mark, "git", slices.Concat(configOverrides, g.Options, args)...)
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_EDITOR=true")
	cmd.Env = append(cmd.Env, g.Env...)
	if g.IndexFile != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+g.IndexFile)
	}
	var out, stderr bytes.Buffer
	cmd.Stdin = strings.NewReader(g.input)
	cmd.Stdout = &out
	cmd.Stderr = &stderr
	if g.Stdout != nil {
		cmd.Stdout = g.Stdout
	}
	err := cmd.Run()
	if err == nil && g.failIfUnreadable && strings.Contains(stderr.String(), "could not open directory") {
		err = fs.ErrPermission
	}
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err))
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

// Run runs a command and discards its output.
func (g Client) Run(ctx context.Context, args ...string) error {
	_, err := g.Output(ctx, args...)
	return err
}

// Query is Output for a command that exits with status 1 when it finds nothing. It then returns "".
func (g Client) Query(ctx context.Context, args ...string) (string, error) {
	out, err := g.Output(ctx, args...)
	if IsExitOne(err) {
		return "", nil
	}
	return out, err
}

// Succeeds runs a command that answers yes with status 0, and no with status 1.
func (g Client) Succeeds(ctx context.Context, args ...string) (bool, error) {
	err := g.Run(ctx, args...)
	if IsExitOne(err) {
		return false, nil
	}
	return err == nil, err
}

// List is Query for a command that is given -z. It returns the entries that are not empty.
func (g Client) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Query(ctx, args...)
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(entry string) bool { return entry == "" }), err
}

// IsExitOne reports whether git exited with status 1, which means "no" or "nothing found".
func IsExitOne(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}
