package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"crux/internal/config"
	"crux/internal/pane"
	"crux/internal/proc"
	"crux/internal/project"
)

// keptOutput is how many bytes of a gate's output a Failure has.
const keptOutput = 6000

// Failure is a gate that did not pass.
type Failure struct {
	Gate string
	// Output is the end of what it printed, and then how it ended.
	Output string
}

// Check runs the gates in an agent's worktree, and takes back what they wrote there,
// apart from ignored files. It returns nil if all pass.
func (r *Repo) Check(ctx context.Context, agent string, work config.Work) (*Failure, error) {
	if len(work.Gates) == 0 {
		return nil, ctx.Err()
	}
	t, err := r.take(ctx, folder(agent), work.Base)
	if err != nil {
		return nil, err
	}
	defer t.unlock()
	if t.Branch == "" {
		return nil, fmt.Errorf("the worktree %s no longer holds the task; retry it", t.git.dir)
	}
	before, err := t.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.guard(before); err != nil {
		return nil, err
	}
	failure, err := t.runAll(ctx, work.Gates...)
	return failure, errors.Join(err, t.undo(context.WithoutCancel(ctx)))
}

// CheckBase runs the set-up and the gates on the base, as on a task, and keeps their
// logs in a folder. It returns nil if all pass.
func (r *Repo) CheckBase(ctx context.Context, _ string, work config.Work) (*Failure, error) {
	tip, err := r.baseTip(ctx, work.Base)
	if err != nil {
		return nil, err
	}
	return r.CheckCommit(ctx, "base", tip, work)
}

// EndStrays ends the gates, set-ups and git commands of a supervisor or a node that was killed.
// Call it before any other work starts.
func EndStrays(root project.Project) error { return proc.End(proc.Family{Mark: strayMark(root)}) }

func strayMark(root project.Project) string { return pane.Mark(root) + "work/" }

func (t *tree) runAll(ctx context.Context, gates ...config.Gate) (*Failure, error) {
	for _, gate := range gates {
		if failure, err := t.run(ctx, gate); failure != nil || err != nil {
			return failure, err
		}
	}
	return nil, nil
}

func (t *tree) run(ctx context.Context, gate config.Gate) (*Failure, error) {
	limited, cancel := context.WithTimeout(ctx, gate.Timeout)
	defer cancel()
	mark := strayMark(t.repo.root) + project.Key(t.name)
	cmd := command(limited, filepath.Join(t.git.dir, t.repo.prefix), mark, "/bin/sh", "-c", gate.Run)
	cmd.Env = append(cmd.Env, project.RootVariable+"="+string(t.repo.root))
	var output tail
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := os.MkdirAll(cmd.Dir, 0o755); err != nil {
		return nil, err
	}
	ended := cmd.Start()
	if ended == nil {
		ended = cmd.Wait()
		if err := proc.End(proc.Family{Root: cmd.Process.Pid, Mark: mark}); err != nil {
			return nil, fmt.Errorf("end %s: %w", gate.Name, err)
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case ended == nil, errors.Is(ended, exec.ErrWaitDelay):
		return nil, nil
	case limited.Err() != nil:
		ended = fmt.Errorf("timed out after %s", gate.Timeout)
	}
	return &Failure{Gate: gate.Name, Output: strings.TrimLeft(fmt.Sprintf("%s\n(%v)", output.text(), ended), "\n")}, nil
}

// tail keeps the end of what is written to it.
type tail struct {
	data []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if extra := len(t.data) - keptOutput; extra > 0 {
		t.data, t.cut = t.data[:copy(t.data, t.data[extra:])], true
	}
	return len(p), nil
}

func (t *tail) text() string {
	text := strings.TrimRight(ansi.Strip(strings.ToValidUTF8(string(t.data), "")), "\n")
	if t.cut {
		return "[…]" + text
	}
	return text
}
