package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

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

// taskVariable passes the task's id to each command that crux runs in a worktree.
const taskVariable = "CRUX_TASK"

// KillOrphans kills the commands in the pool and the git commands that a killed supervisor or node
// left running. Call it before any other work starts.
func KillOrphans(proj project.Project) error {
	return proc.Terminate(proc.Family{Mark: processMarkPrefix(proj)})
}

// processMarkPrefix starts the mark of every process that this package starts for a project.
func processMarkPrefix(proj project.Project) string { return proj.MarkPrefix() + "work/" }

// commandMark is the mark of the gate, the hook or the teardown command that runs in the worktree.
func (w *worktree) commandMark() string {
	return processMarkPrefix(w.repo.project) + project.Key(w.name)
}

// setupMark is the mark of what the setup command starts. KillOrphans spares that in an agent's worktree,
// since the agent outlives a supervisor, and may need it.
func (w *worktree) setupMark() string {
	if isInPool(w.name) {
		return processMarkPrefix(w.repo.project) + "setup/" + project.Key(w.name)
	}
	return w.repo.project.MarkPrefix() + "setup/" + project.Key(w.name)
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

// command is a shell command to run in a worktree.
type command struct {
	config.Gate
	// dir is relative to the worktree.
	dir, task string
	// isSetup lets the processes that the command leaves behind run until the teardown, if it passes.
	isSetup bool
}

// runGate runs a gate or the teardown command in the worktree's project folder. It returns a nil
// Failure if the command passes.
func (w *worktree) runGate(ctx context.Context, task string, gate config.Gate) (*Failure, error) {
	return w.runCommand(ctx, command{Gate: gate, dir: w.repo.prefix, task: task})
}

// runSetupCommand is runGate for the setup command.
func (w *worktree) runSetupCommand(ctx context.Context, task string, work config.Work) (*Failure, error) {
	gate := config.Gate{Name: SetupName, Run: work.Setup, Timeout: work.SetupTimeout}
	return w.runCommand(ctx, command{Gate: gate, dir: w.repo.prefix, task: task, isSetup: true})
}

// runCommand runs a command. It logs the output, and kills any process that the command leaves behind.
func (w *worktree) runCommand(ctx context.Context, c command) (*Failure, error) {
	mark := w.commandMark()
	if c.isSetup {
		mark = w.setupMark()
	}
	timeoutCtx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	cmd, err := w.newCmd(timeoutCtx, c, mark)
	if err != nil {
		return nil, err
	}
	if file, err := w.repo.project.OpenMark(mark); err == nil { // without the file, the environment variable still marks the process
		defer file.Close()
		proc.PassMark(cmd, file)
	}
	logDir := w.logDir
	if c.task != "" {
		logDir = gatelog.Folder(w.repo.project, c.task)
	}
	log := gatelog.Create(logDir, c.Name+w.logSuffix, c.Run)
	finishLog, runErr := startWithOutput(cmd, log)
	isTimeout := errors.Is(runErr, context.DeadlineExceeded)
	if runErr == nil {
		runErr = cmd.Wait()
		isTimeout = runErr != nil && timeoutCtx.Err() != nil
		if !c.isSetup || runErr != nil || ctx.Err() != nil {
			err = proc.Terminate(proc.Family{Root: cmd.Process.Pid, Mark: mark})
		}
		finishLog()
	}
	switch {
	case ctx.Err() != nil:
		runErr = context.Canceled
	case isTimeout:
		runErr = fmt.Errorf("timed out after %s", c.Timeout)
	}
	output := log.End(runErr)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("end %s: %w", c.Name, err)
	case runErr == nil:
		return nil, nil
	}
	failure := &Failure{Gate: c.Name, Output: output, IsTimeout: isTimeout}
	if w.sandbox != nil {
		failure.Refusal = w.sandbox.Refusal(log.Tail(), cmd.Dir)
	}
	return failure, nil
}

// newCmd prepares a command's process, with its folder and its environment.
func (w *worktree) newCmd(ctx context.Context, c command, mark string) (*exec.Cmd, error) {
	port, err := w.repo.project.ClaimPorts(w.name)
	if err != nil {
		return nil, err
	}
	argv := []string{"/bin/sh", "-c", c.Run}
	if w.sandbox != nil {
		argv = w.sandbox.Command(argv...)
	}
	cmd := git.Command(ctx, filepath.Join(w.git.Dir, c.dir), mark, argv[0], argv[1:]...)
	cmd.Env = append(w.redirectPackagePaths(cmd.Env),
		project.RootVariable+"="+string(w.repo.project), taskVariable+"="+c.task, project.PortVariable+"="+strconv.Itoa(port))
	return cmd, os.MkdirAll(cmd.Dir, 0o755)
}

// startWithOutput starts a command whose output goes to log. Call finish once the command has ended.
// What its background processes print after that is read and dropped, since a closed pipe would kill them.
func startWithOutput(cmd *exec.Cmd, log io.Writer) (finish func(), err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	cmd.Stdout = writer
	cmd.Stderr = writer
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	logged := make(chan struct{})
	go func() {
		defer reader.Close()
		_, _ = io.Copy(log, reader) // until the pipe's end or the deadline
		close(logged)
		_ = reader.SetReadDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, reader)
	}()
	return func() {
		_ = reader.SetReadDeadline(time.Now().Add(cmd.WaitDelay)) // the pipe may have ended
		<-logged
	}, nil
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
