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
	// mendInterval is how often a listener looks for its socket, which a cleaner of /tmp may remove.
	mendInterval = time.Second
	// mendPatience is how long a client waits for a living supervisor's socket.
	mendPatience = 10 * mendInterval
)

// listener listens on a project's socket, and makes it anew, with its folder, when it is gone.
type listener struct {
	project project.Project
	socket  string

	mu      sync.Mutex
	current *net.UnixListener
	timer   *time.Timer
	closed  bool
}

// Listen opens a project's socket, in place of any that a crash has left. The caller has the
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
	l.timer = time.AfterFunc(mendInterval, l.mend)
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
		l.current.SetUnlinkOnClose(false) // the path is the new one's
		_ = l.current.Close()             // nobody can reach it
	}
	l.current = fresh
	return nil
}

func (l *listener) mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	if _, err := os.Lstat(l.socket); errors.Is(err, fs.ErrNotExist) && l.project.Prepare() == nil {
		_ = l.open() // the next look tries again
	}
	l.timer.Reset(mendInterval)
}

func (l *listener) latest() *net.UnixListener {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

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

// dial connects to a project's socket. If that is missing while the supervisor lives, it waits for the next one.
func dial(ctx context.Context, p project.Project, socket func() string) (net.Conn, error) {
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		// While the folder was away, somebody else may have made one.
		if err := project.CheckRuntime(); err != nil {
			return nil, err
		}
		conn, err := (&net.Dialer{}).DialContext(ctx, "unix", socket())
		if err == nil {
			return conn, nil
		}
		// A new socket refuses for an instant, until it listens.
		if ctx.Err() != nil || time.Since(start) > mendPatience || p.Supervisor() == 0 {
			return nil, ErrNoSupervisor
		}
	}
}
