package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/config"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/task/gatelog"
)

// Failure is a gate, a set-up or a hook that did not pass.
type Failure struct {
	Gate string
	// Output is the parts of what it printed that tell of the failure, and then how it ended.
	Output string
}

// Setup is the name of the set-up in a Failure.
const Setup = "setup"

// taskVariable tells a gate, a set-up or a hook its task's id.
const taskVariable = "CRUX_TASK"

// EndStrays ends the gates, set-ups and git commands of a supervisor or a node that was killed.
// Call it before any other work starts.
func EndStrays(root project.Project) error { return proc.End(proc.Family{Mark: strayMark(root)}) }

func strayMark(root project.Project) string { return root.MarkPrefix() + "work/" }

func setupOf(work config.Work) config.Gate {
	return config.Gate{Name: Setup, Run: work.Setup, Timeout: work.SetupTimeout}
}

// run runs a command in the project's folder in a worktree. It returns nil if that passes.
func (t *tree) run(ctx context.Context, task string, gate config.Gate) (*Failure, error) {
	return t.runIn(ctx, t.repo.prefix, task, gate)
}

func (t *tree) runIn(ctx context.Context, dir, task string, gate config.Gate) (*Failure, error) {
	limited, cancel := context.WithTimeout(ctx, gate.Timeout)
	defer cancel()
	mark := strayMark(t.repo.root) + project.Key(t.name)
	cmd := command(limited, filepath.Join(t.git.dir, dir), mark, "/bin/sh", "-c", gate.Run)
	cmd.Env = append(t.withOwnPackages(cmd.Env), project.RootVariable+"="+string(t.repo.root), taskVariable+"="+task)
	if err := os.MkdirAll(cmd.Dir, 0o755); err != nil {
		return nil, err
	}
	if file, err := t.repo.root.OpenMark(mark); err == nil { // or else the variable has to do
		defer file.Close()
		proc.PassMark(cmd, file)
	}
	logs := t.logs
	if task != "" {
		logs = gatelog.Folder(t.repo.root, task)
	}
	log := gatelog.Create(logs, gate.Name, gate.Run)
	cmd.Stdout = log
	cmd.Stderr = log
	var err error
	ended := cmd.Start()
	if ended == nil {
		ended = cmd.Wait()
		err = proc.End(proc.Family{Root: cmd.Process.Pid, Mark: mark})
	}
	switch {
	case ctx.Err() != nil:
		ended = context.Canceled
	case errors.Is(ended, exec.ErrWaitDelay):
		ended = nil
	case ended != nil && limited.Err() != nil:
		ended = fmt.Errorf("timed out after %s", gate.Timeout)
	}
	output := log.End(ended)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("end %s: %w", gate.Name, err)
	case ended == nil:
		return nil, nil
	}
	return &Failure{Gate: gate.Name, Output: output}, nil
}

// withOwnPackages points the variables by which programs find packages at this worktree,
// where they name the user's checkout. An activated virtual environment would otherwise
// have a gate test the user's code, with the user's packages.
func (t *tree) withOwnPackages(environ []string) []string {
	checkout := t.repo.git.dir + "/"
	if t.repo.mirror {
		checkout = string(t.repo.root) + "/"
	}
	venv := os.Getenv("VIRTUAL_ENV")
	environ = slices.Clone(environ)
	for i, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if !slices.Contains([]string{"PATH", "NODE_PATH", "PYTHONPATH", "VIRTUAL_ENV"}, name) {
			continue
		}
		dirs := filepath.SplitList(value)
		for j, dir := range dirs {
			ofPackages := name != "PATH" || strings.HasSuffix(dir, "/node_modules/.bin") || dir == venv+"/bin"
			if inside, ok := strings.CutPrefix(dir+"/", checkout); ok && ofPackages {
				dirs[j] = filepath.Join(t.git.dir, inside)
			}
		}
		environ[i] = name + "=" + strings.Join(dirs, string(filepath.ListSeparator))
	}
	return environ
}
