package api

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	"crux/internal/project"
)

const (
	// socketCheckInterval is how often a listener checks that its socket exists, since a cleaner of /tmp may remove it.
	socketCheckInterval = time.Second
	// dialTimeout is how long a client waits for the missing socket of a supervisor that is running.
	dialTimeout = 10 * socketCheckInterval
)

// listener listens on a project's socket. If the socket or its folder is removed, it creates them again.
type listener struct {
	project project.Project
	socket  string

	mu      sync.Mutex
	current *net.UnixListener
	timer   *time.Timer
	closed  bool
}

// Listen opens a project's socket, replacing any that a crash left behind. The caller holds the
// project's lock, and closes the listener before it removes the runtime folder.
func Listen(p project.Project) (net.Listener, error) {
	l := &listener{project: p, socket: p.Socket()}
	if err := os.Remove(l.socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.open(); err != nil {
		return nil, err
	}
	l.timer = time.AfterFunc(socketCheckInterval, l.repairSocket)
	return l, nil
}

func (l *listener) open() error {
	fresh, err := net.ListenUnix("unix", &net.UnixAddr{Name: l.socket})
	if err != nil {
		return err
	}
	if err := os.Chmod(l.socket, 0o600); err != nil {
		return errors.Join(err, fresh.Close())
	}
	if l.current != nil {
		l.current.SetUnlinkOnClose(false) // the path now belongs to the new socket
		_ = l.current.Close()             // no client can reach it
	}
	l.current = fresh
	return nil
}

func (l *listener) repairSocket() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	if _, err := os.Lstat(l.socket); errors.Is(err, fs.ErrNotExist) && l.project.Prepare() == nil {
		_ = l.open() // the next check tries again
	}
	l.timer.Reset(socketCheckInterval)
}

func (l *listener) latest() *net.UnixListener {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

// Accept moves on to the new socket if the current one is replaced while it waits.
func (l *listener) Accept() (net.Conn, error) {
	for {
		current := l.latest()
		if conn, err := current.Accept(); err == nil || current == l.latest() {
			return conn, err
		}
	}
}

func (l *listener) Addr() net.Addr { return l.latest().Addr() }

func (l *listener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.timer.Stop()
	return l.current.Close()
}

// dial connects to a project's socket. If the socket is missing while the supervisor runs, it waits for the new one.
func dial(ctx context.Context, p project.Project, socket func() string) (net.Conn, error) {
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		// While the runtime folder was missing, another user may have created one in its place.
		if err := project.CheckRuntime(); err != nil {
			return nil, err
		}
		conn, err := (&net.Dialer{}).DialContext(ctx, "unix", socket())
		if err == nil {
			return conn, nil
		}
		// A new socket refuses connections for an instant, until it listens.
		if ctx.Err() != nil || time.Since(start) > dialTimeout || p.SupervisorPID() == 0 {
			return nil, ErrNoSupervisor
		}
	}
}
