package tmux

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"crux/internal/proc"
)

// serverPIDs lists the processes that serve a socket, whether or not its file is still there.
// A server keeps the arguments of the client that started it.
func serverPIDs(socket string) []int { return proc.Daemons("-S", socket, "start-server") }

// IsRunning reports whether a socket's server is alive, even if the socket has been removed.
func IsRunning(socket string) bool {
	_, err := proc.ListenerPID(socket)
	return err == nil || len(serverPIDs(socket)) > 0
}

// Kill ends the server behind a socket, if there is one, even if it no longer answers.
// Programs that people started in their own splits only get SIGHUP from tmux.
func Kill(socket string) error {
	pids := serverPIDs(socket)
	if pid, err := proc.ListenerPID(socket); err == nil && len(pids) == 0 {
		pids = []int{pid}
	}
	var failures []error
	for _, pid := range pids {
		failures = append(failures, proc.Terminate(proc.Family{Root: pid, RootOnly: true}))
	}
	return errors.Join(failures...)
}

// ensureSocket returns false if no server runs for a socket, and true once the server listens on it.
// A server whose socket was removed, as by a cleaner of /tmp, recreates it on SIGUSR1.
func ensureSocket(ctx context.Context, socket string) (running bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		if _, err := proc.ListenerPID(socket); err == nil {
			return true, nil
		}
		pids := serverPIDs(socket)
		if len(pids) == 0 {
			return false, nil
		}
		newest := pids[len(pids)-1]
		_ = syscall.Kill(newest, syscall.SIGUSR1) // it may just have ended
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return true, fmt.Errorf("tmux (process %d) has lost its socket %s, and makes no new one: %w", newest, socket, ctx.Err())
		}
	}
}
