package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"crux/internal/api"
	"crux/internal/daemon"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/runner/local"
	"crux/internal/runner/pane"
	"crux/internal/task/worktree"
	"crux/internal/tmux"
)

// lockTimeout is how long another supervisor may take to start or to stop.
const lockTimeout = 30 * time.Second

// Ensure returns the team, after starting a supervisor in the background if none
// answers. Any number of callers may race: the lock picks one supervisor. That includes
// a monitor: this does not wait for its back-off.
func Ensure(ctx context.Context, client *api.Client, options Options) (api.Team, error) {
	client = api.NewClient(client.Project)
	client.IsImpatient = true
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
			exited, err = daemon.Spawn(client.Project, "supervise",
				fmt.Sprintf("--watch=%t", options.Watch), fmt.Sprintf("--forge=%t", options.UsesForge), options.Config)
			if err != nil {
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

// Stop stops a team, whether or not its supervisor is alive, and reports whether anything
// was running. When it returns, the supervisor and its monitor have ended too, and OfflineNodes names
// the nodes that did not answer. version is crux's version, which the hub tells its nodes.
func Stop(ctx context.Context, client *api.Client, version string) (found bool, err error) {
	if client.Token != "" {
		return false, fmt.Errorf("%w: down", api.ErrUserOnly)
	}
	monitor, hasMonitor := client.Project.Monitor()
	found, err = stopTeam(ctx, client, version)
	if err == nil {
		client.Project.ClearFailure()
		err = proc.WaitForExit(monitor, lockTimeout)
	}
	return found || hasMonitor, err
}

func stopTeam(ctx context.Context, client *api.Client, version string) (found bool, err error) {
	start := time.Now()
	for {
		client.Project.DismissMonitor() // first, so that a crash during the stop is not followed by a restart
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
	withholdStored(p)
	logError(worktree.TearDownProject(context.Background(), p))
	onNodes, err := stopNodes(p, lock, version)
	return found || onNodes, errors.Join(err, clean(p))
}
