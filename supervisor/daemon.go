package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"crux/internal/api"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/runner/local"
	"crux/internal/runner/pane"
	"crux/internal/tmux"
)

const (
	// ExitLocked is the exit status of `crux supervise` when the team already has a supervisor.
	ExitLocked = 75
	// lockTimeout is how long another supervisor may take to start or to stop.
	lockTimeout = 30 * time.Second
	maxLogSize  = 4 << 20
)

// Ensure returns the team, after starting a supervisor in the background if none
// answers. Any number of callers may race: the lock picks one supervisor.
func Ensure(ctx context.Context, client *api.Client, options Options) (api.Team, error) {
	var exited <-chan error
	start := time.Now()
	for {
		team, err := api.Up.Do(ctx, client, api.UpRequest{Environ: os.Environ(), Watch: options.Watch})
		if !isUnanswered(err) {
			return team, err
		}
		if exited == nil {
			if err := checkFirstStart(ctx, client.Project, options); err != nil {
				return team, err
			}
			if exited, err = spawn(client.Project, options); err != nil {
				return team, err
			}
		}
		select {
		case err := <-exited:
			exited = nil
			if !errors.Is(err, project.ErrLocked) || time.Since(start) > lockTimeout {
				return team, err
			}
			time.Sleep(50 * time.Millisecond)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// isUnanswered reports that no supervisor took a call, or that it ended before it answered.
func isUnanswered(err error) bool {
	return errors.Is(err, api.ErrNoSupervisor) || errors.Is(err, api.ErrLost)
}

// spawn starts `crux supervise` in the background. If that process ends, the channel gets the reason.
func spawn(p project.Project, options Options) (<-chan error, error) {
	executable, err := proc.Executable()
	if err = errors.Join(err, p.PrepareState()); err != nil {
		return nil, err
	}
	if info, err := os.Stat(p.LogFile()); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(p.LogFile(), p.LogFile()+".old") // a long log is no reason not to start
	}
	log, err := os.OpenFile(p.LogFile(), os.O_CREATE|os.O_APPEND|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	start, _ := log.Seek(0, io.SeekEnd)
	cmd := exec.Command(executable, "supervise", fmt.Sprintf("--watch=%t", options.Watch), options.Config)
	cmd.Dir = "/"
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// If it inherited the mark of another team's agent, it would be ended along with that agent.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, proc.MarkVariable+"=") })
	proc.CloseMarkOnExec()
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	exited := make(chan error, 1)
	go func() {
		defer log.Close()
		err := cmd.Wait()
		output, _ := io.ReadAll(io.NewSectionReader(log, start, 4<<10))
		if cmd.ProcessState.ExitCode() == ExitLocked {
			exited <- fmt.Errorf("%w, but does not answer; end the process named in %s; its agents keep running",
				project.ErrLocked, p.State("lock"))
		} else {
			reason := strings.TrimPrefix(strings.TrimSpace(string(output)), "crux: ")
			exited <- fmt.Errorf("the supervisor did not start (%w): %s", err, reason)
		}
	}()
	return exited, nil
}

// Stop stops a team, whether or not its supervisor is alive, and reports whether anything
// was running. When it returns, the supervisor has ended too, and OfflineNodes names the nodes
// that did not answer. version is crux's version, which the hub tells its nodes.
func Stop(ctx context.Context, client *api.Client, version string) (found bool, err error) {
	if client.Token != "" {
		return false, fmt.Errorf("%w: down", api.ErrUserOnly)
	}
	start := time.Now()
	for {
		pid, _ := proc.ListenerPID(client.Project.Socket())
		pid = cmp.Or(pid, client.Project.SupervisorPID()) // its socket may have been removed
		_, err := api.Down.Do(ctx, client, api.None{})
		if !isUnanswered(err) {
			return true, errors.Join(err, proc.WaitForExit(pid, lockTimeout))
		}
		found, err := stopOrphans(client.Project, version)
		if !errors.Is(err, project.ErrLocked) || time.Since(start) > lockTimeout {
			return found, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// stopOrphans ends the agents that a crashed supervisor left, and reports whether
// there were any. It fails with project.ErrLocked if a supervisor is running.
func stopOrphans(p project.Project, version string) (found bool, err error) {
	if !hasState(p) { // it has never run, or its state was deleted
		if !pane.IsRunning(p) {
			return false, nil
		}
		return true, pane.Clean(p)
	}
	if err := p.Prepare(); err != nil {
		return false, err
	}
	lock, err := p.Lock()
	if err != nil {
		return false, err
	}
	defer lock.Close()
	if tmux.IsRunning(p.TmuxSocket()) {
		found = true
		_ = local.SweepOrphans(p) // if this fails, clean finds them by their mark
	}
	onNodes, err := stopNodes(p, lock, version)
	return found || onNodes, errors.Join(err, clean(p))
}
