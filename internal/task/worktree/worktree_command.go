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
	"crux/internal/fileutil"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/sandbox"
	"crux/internal/task/gatelog"
	"crux/internal/task/worktree/git"
)

// Failure is a gate, a setup command or a hook that did not pass.
type Failure struct {
	Gate string
	// Output is an excerpt of what the command printed, followed by how it ended.
	Output string
	// Refusal says which path the sandbox kept it from writing, and how to allow that; "" if there is none.
	Refusal string
	// IsTimeout is true if the command was ended because its time was up.
	IsTimeout bool
}

// RefusalNote returns the Refusal as the next sentence after "failed", or "".
func (f Failure) RefusalNote() string {
	if f.Refusal == "" {
		return ""
	}
	return ". " + f.Refusal
}

// SetupName is the name of the setup command in a Failure.
const SetupName = "setup"

// taskVariable passes the task's id to a gate, a setup command or a hook.
const taskVariable = "CRUX_TASK"

// KillOrphans kills the gates, setup commands and git commands that a killed supervisor or node
// left running. Call it before any other work starts.
func KillOrphans(proj project.Project) error {
	return proc.Terminate(proc.Family{Mark: processMarkPrefix(proj)})
}

// processMarkPrefix starts the mark of every process that this package starts for a project.
func processMarkPrefix(proj project.Project) string { return proj.MarkPrefix() + "work/" }

func setupGate(work config.Work) config.Gate {
	return config.Gate{Name: SetupName, Run: work.Setup, Timeout: work.SetupTimeout}
}

// confine gives the worktree a sandbox for its later commands, if the task needs one.
func (w *worktree) confine(task Task, work config.Work) (err error) {
	if !task.IsConfined {
		return nil
	}
	own := []string{w.git.Dir}
	if fileutil.Exists(filepath.Join(w.git.Dir, ".gitmodules")) {
		own = append(own, w.gitPath("modules")) // for a setup command that clones the submodules
	}
	w.sandbox, err = sandbox.New(sandbox.Options{
		Project: w.repo.project, Name: "worktree " + w.name, Workdir: w.git.Dir, Own: own, Writable: work.Writable, Getenv: os.Getenv,
	})
	return err
}

// runGate runs a gate or the setup command in the worktree's project folder. It returns a nil
// Failure if the command passes.
func (w *worktree) runGate(ctx context.Context, task string, gate config.Gate) (*Failure, error) {
	return w.runCommand(ctx, w.repo.prefix, task, gate)
}

// runCommand runs a shell command in dir, which is relative to the worktree. It logs the output,
// and kills any process that the command leaves behind.
func (w *worktree) runCommand(ctx context.Context, dir, task string, gate config.Gate) (*Failure, error) {
	timeoutCtx, cancel := context.WithTimeout(ctx, gate.Timeout)
	defer cancel()
	mark := processMarkPrefix(w.repo.project) + project.Key(w.name)
	argv := []string{"/bin/sh", "-c", gate.Run}
	if w.sandbox != nil {
		argv = w.sandbox.Command(argv...)
	}
	cmd := git.Command(timeoutCtx, filepath.Join(w.git.Dir, dir), mark, argv[0], argv[1:]...)
	cmd.Env = append(w.redirectPackagePaths(cmd.Env), project.RootVariable+"="+string(w.repo.project), taskVariable+"="+task)
	if err := os.MkdirAll(cmd.Dir, 0o755); err != nil {
		return nil, err
	}
	if file, err := w.repo.project.OpenMark(mark); err == nil { // without the file, the environment variable still marks the process
		defer file.Close()
		proc.PassMark(cmd, file)
	}
	logDir := w.logDir
	if task != "" {
		logDir = gatelog.Folder(w.repo.project, task)
	}
	log := gatelog.Create(logDir, gate.Name, gate.Run)
	cmd.Stdout = log
	cmd.Stderr = log
	var err error
	runErr := cmd.Start()
	if runErr == nil {
		runErr = cmd.Wait()
		err = proc.Terminate(proc.Family{Root: cmd.Process.Pid, Mark: mark})
	}
	isTimeout := false
	switch {
	case ctx.Err() != nil:
		runErr = context.Canceled
	case errors.Is(runErr, exec.ErrWaitDelay):
		runErr = nil
	case runErr != nil && timeoutCtx.Err() != nil:
		runErr = fmt.Errorf("timed out after %s", gate.Timeout)
		isTimeout = true
	}
	output := log.End(runErr)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("end %s: %w", gate.Name, err)
	case runErr == nil:
		return nil, nil
	}
	failure := &Failure{Gate: gate.Name, Output: output, IsTimeout: isTimeout}
	if w.sandbox != nil {
		failure.Refusal = w.sandbox.Refusal(log.Tail(), cmd.Dir)
	}
	return failure, nil
}

// redirectPackagePaths rewrites the package search paths that point into the user's checkout, so
// that they point into this worktree. Otherwise, with an activated virtual environment, a gate
// would test the user's code and packages.
func (w *worktree) redirectPackagePaths(environ []string) []string {
	checkout := w.repo.git.Dir + "/"
	if w.repo.isMirror {
		checkout = string(w.repo.project) + "/"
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
			holdsPackages := name != "PATH" || strings.HasSuffix(dir, "/node_modules/.bin") || dir == venv+"/bin"
			if inside, ok := strings.CutPrefix(dir+"/", checkout); ok && holdsPackages {
				dirs[j] = filepath.Join(w.git.Dir, inside)
			}
		}
		environ[i] = name + "=" + strings.Join(dirs, string(filepath.ListSeparator))
	}
	return environ
}
