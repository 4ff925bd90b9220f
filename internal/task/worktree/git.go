package worktree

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

// configOverrides turn off the settings that would run a program of the user's, wait for
// a person, leave a process behind, or change what a command does.
var configOverrides = []string{
	"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=", "-c", "core.quotePath=false",
	"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "rerere.enabled=false",
	"-c", "merge.autoStash=false", "-c", "merge.verifySignatures=false",
	"-c", "submodule.recurse=false", "-c", "color.ui=false", "-c", "color.grep=false",
}

// wholeTreeOptions turns off, in crux's own worktrees, the settings by which git overlooks or refuses a file.
var wholeTreeOptions = []string{
	"-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false", "-c", "core.untrackedCache=false",
	"-c", "core.ignoreStat=false", "-c", "core.checkStat=default", "-c", "core.trustctime=true", "-c", "core.safecrlf=false",
}

// removedVariables are the variables that no child gets: those that would point git at
// another repository, as in a hook, and those that make it an agent's process.
var removedVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_CONFIG", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF",
	"GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", project.TokenVariable, project.AgentVariable, proc.MarkVariable,
}

// command prepares a child that has no terminal, and ends with all its own when ctx does.
func command(ctx context.Context, dir, mark, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(removedVariables, name)
	})
	cmd.Env = append(cmd.Env, proc.MarkVariable+"="+mark, "GIT_TERMINAL_PROMPT=0")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return proc.End(proc.Family{Root: cmd.Process.Pid}) }
	cmd.WaitDelay = time.Second // for a process left in the background, which holds the output open
	return cmd
}

// git runs git in one place.
type git struct {
	dir, mark string
	options   []string
	// index replaces the worktree's own, and input is standard input.
	index, input string
	// env adds to the environment.
	env []string
	// strict makes an error of a warning that a folder cannot be read.
	strict bool
	// output, if set, takes standard output.
	output io.Writer
}

// markEntry is the mark as an entry of an environment.
func (g git) markEntry() string { return proc.MarkVariable + "=" + g.mark }

func (g git) with(input string) git {
	g.input = input
	return g
}

// identify fixes the author of crux's commits, whom an agent's `git config` would change.
func (g *git) identify(ctx context.Context) {
	name, _ := g.run(ctx, "config", "user.name")
	email, _ := g.run(ctx, "config", "user.email")
	g.options = append(g.options, "-c", "user.name="+cmp.Or(name, "crux"), "-c", "user.email="+cmp.Or(email, os.Getenv("EMAIL"), "crux@localhost"))
}

// run returns a command's output, without the last line break.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	cmd := command(ctx, g.dir, g.mark, "git", slices.Concat(configOverrides, g.options, args)...)
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_EDITOR=true")
	cmd.Env = append(cmd.Env, g.env...)
	if g.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+g.index)
	}
	var out, stderr bytes.Buffer
	cmd.Stdin = strings.NewReader(g.input)
	cmd.Stdout = &out
	cmd.Stderr = &stderr
	if g.output != nil {
		cmd.Stdout = g.output
	}
	err := cmd.Run()
	if err == nil && g.strict && strings.Contains(stderr.String(), "could not open directory") {
		err = fs.ErrPermission
	}
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err))
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

func (g git) do(ctx context.Context, args ...string) error {
	_, err := g.run(ctx, args...)
	return err
}

// saidNo reports the status 1, by which git says no, or that it found nothing.
func saidNo(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == 1
}

// ask is run for a command that may find nothing.
func (g git) ask(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	if saidNo(err) {
		return "", nil
	}
	return out, err
}

func (g git) test(ctx context.Context, args ...string) (bool, error) {
	err := g.do(ctx, args...)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// list returns the entries of a command that was given -z.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.ask(ctx, args...)
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(entry string) bool { return entry == "" }), err
}

// find returns the id of a revision, or "".
func (g git) find(ctx context.Context, revision string) (string, error) {
	return g.ask(ctx, "rev-parse", "-q", "--verify", "--end-of-options", revision)
}

// branch returns the branch that is checked out, or "".
func (g git) branch(ctx context.Context) (string, error) {
	ref, err := g.ask(ctx, "symbolic-ref", "-q", "HEAD")
	return strings.TrimPrefix(ref, heads), err
}

func (g git) contains(ctx context.Context, commit, ancestor string) (bool, error) {
	if commit == ancestor {
		return true, nil
	}
	return g.test(ctx, "merge-base", "--is-ancestor", ancestor, commit)
}

func (g git) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.with(strings.TrimSpace(strings.ReplaceAll(message, "\x00", ""))+"\n").run(ctx, args...)
}
