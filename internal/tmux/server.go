// Package tmux is a control-mode client for crux's private tmux server, and the only code that
// knows tmux. Panes are named by id, never by position.
//
// Start with Server, whose Spawn returns a Pane (pane.go). A runner reads its pane with Capture
// (view.go), and types into it with Paste and Press (input.go). The protocol is in control.go,
// and the sessions that people attach to are in attach.go.
package tmux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// HistoryLimit is the number of rows of scrollback that a pane keeps.
	HistoryLimit = 50000

	sessionName = "crux"
	// The size of a window that nobody is looking at.
	width, height = "200", "50"
	// placeholderWindow is the name of the window that keeps the session alive until it has an agent.
	placeholderWindow = "no-agents"
	// startTimeout also covers the user's tmux.conf, which can run anything.
	startTimeout = 20 * time.Second
)

// Server is crux's own tmux server. It connects on first use, and again after
// a lost connection, starting the server if it is not running.
type Server struct {
	socket, project string
	ctx             context.Context
	cancel          context.CancelFunc

	// connectMu is held while current is replaced.
	connectMu sync.Mutex
	current   atomic.Pointer[connection]

	withheldMu sync.Mutex
	// withheld names the environment variables to keep out of the server.
	withheld []string
}

// connection is a control client that is attached to the team's session.
type connection struct {
	*control
	session, version string
	// baseIndex is the user's base-index: the number of the first window.
	baseIndex int
	// pasteFlags make paste-buffer pass on every byte unchanged, and then delete the buffer.
	pasteFlags string
	// unsetCount is how many of the withheld variables this connection has unset.
	unsetCount int
}

func (conn *connection) isVersion(versions ...string) bool {
	return slices.Contains(versions, strings.TrimRight(conn.version, "abc"))
}

// NewServer returns the server behind a socket. The project's name goes in the status line.
func NewServer(socket, project string) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	return &Server{socket: socket, project: project, ctx: ctx, cancel: cancel}
}

// Session returns the name of the team's session. It never waits for tmux.
func (s *Server) Session() string {
	if conn := s.current.Load(); conn != nil {
		if session := conn.watch.session.Load(); session != nil {
			return session[1]
		}
	}
	return sessionName
}

// Close ends the connection for good. The server and its panes keep running.
func (s *Server) Close() {
	s.cancel()
	s.connectMu.Lock()
	defer s.connectMu.Unlock()
	if conn := s.current.Load(); conn != nil {
		conn.close()
	}
}

// connect returns the current connection, or opens a new one.
func (s *Server) connect() (*connection, error) {
	s.connectMu.Lock()
	defer s.connectMu.Unlock()
	if conn := s.current.Load(); conn != nil && conn.isAlive() {
		return conn, conn.unsetWithheld(s.withheldNames())
	}
	var err error
	// A server that is just exiting still accepts a client, and then drops it.
	for range 3 {
		if s.ctx.Err() != nil {
			return nil, ErrDisconnected
		}
		var fresh *connection
		fresh, err = s.open()
		if err == nil {
			s.current.Store(fresh)
			go s.maintain(fresh)
			return fresh, fresh.unsetWithheld(s.withheldNames())
		}
		if errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	return nil, err
}

func (s *Server) open() (*connection, error) {
	session, err := s.findSession()
	if err != nil {
		return nil, err
	}
	// With ignore-size, a person's terminal sets the size while they are attached, and
	// ours applies again when they leave.
	env, _ := s.environment()
	ctl, err := dial(clientCommand(s.ctx, env, s.socket, "-C", "attach", "-E", "-f", "ignore-size", "-t", session))
	if err != nil {
		return nil, err
	}
	conn := &connection{control: ctl, session: session}
	if err := conn.prepare(); err != nil {
		ctl.close()
		return nil, err
	}
	return conn, nil
}

// maintain runs as long as a connection lasts. It has the server recreate its socket if that is
// removed, and runs the guard (guard.go) when a setting calls for it.
func (s *Server) maintain(conn *connection) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
			if _, err := os.Lstat(s.socket); err != nil {
				_, _ = ensureSocket(s.ctx, s.socket) // the next tick tries again
			}
		case <-conn.watch.guardNeeded:
			_, _ = conn.run(guardCommand, subscribeToRisks) // it fails only with the connection
		case <-conn.closed:
			return
		}
	}
}

// findSession returns the id of the team's session, creating it if need be. It looks
// for the option @crux_team and not for the name, because people rename sessions.
func (s *Server) findSession() (string, error) {
	running, err := ensureSocket(s.ctx, s.socket)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(s.ctx, startTimeout)
	defer cancel()
	setUp := slices.Concat(serverOptions, installGuard())
	if !running {
		return s.start(ctx, append(setUp, s.newSession()...))
	}
	env, _ := s.environment()
	find := slices.Concat(setUp, [][]string{{"list-sessions", "-F", "#{?@crux_team,#{session_id},}"}})
	if id, err := runClient(ctx, clientCommand(ctx, env, s.socket, commandArgs(find...)...)); err != nil || id != "" {
		return id, err
	}
	return runClient(ctx, clientCommand(ctx, env, s.socket, commandArgs(s.newSession()...)...))
}

// newSession returns the commands that create the team's session, and print its id.
func (s *Server) newSession() [][]string {
	target := "=" + sessionName + ":"
	create := [][]string{
		// Without -E, the session would lack some secrets, such as SSH_AUTH_SOCK, because this client does.
		{"new-session", "-d", "-E", "-P", "-F", "#{session_id}", "-s", sessionName, "-n", placeholderWindow,
			"-x", width, "-y", height, "env", "cat"},
		{"set", "-t", target, "@crux_team", "1"},
		{"set", "-t", target, "destroy-unattached", "off"},
		{"set", "-t", target, "renumber-windows", "off"},
		{"move-window", "-s", target, "-t", target + "9999"},
	}
	return append(create, sessionOptions(target, s.project, leaveHint)...)
}

// prepare sets up a new connection. It also kills the control client of a crashed crux,
// which detach-client cannot remove.
func (conn *connection) prepare() error {
	lines, err := conn.run(
		command("display", "-p", "#{version} #{base-index} #{@crux_client}"),
		command("list-commands", "-F", "#{command_list_usage}", "paste-buffer"),
		command("list-clients", "-F", "#{?client_control_mode,#{client_pid},}"),
		command("set", "-g", "@crux_client", strconv.Itoa(conn.cmd.Process.Pid)),
		command("refresh-client", "-C", width+"x"+height),
		// tmux 3.3 can miss a child's exit, and then runs no pane-died hook.
		command("refresh-client", "-B", "panes::#{W:#{P:#{?pane_dead,#{pane_id},}#{?pane_input_off,-#{pane_id},}}}"),
		subscribeToRisks,
	)
	if err != nil {
		return err
	}
	// From 3.7, paste-buffer rewrites the bytes that it considers unprintable, unless it gets -S.
	conn.pasteFlags = "-dpr"
	if switches, _, _ := strings.Cut(lines[1], "]"); strings.Contains(switches, "S") {
		conn.pasteFlags += "S"
	}
	var stale int
	_, _ = fmt.Sscan(lines[0], &conn.version, &conn.baseIndex, &stale) // a new server has had no client
	if stale > 0 && slices.Contains(lines[2:], strconv.Itoa(stale)) {
		_ = syscall.Kill(stale, syscall.SIGKILL)
	}
	return nil
}
