package tmux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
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
	// placeholder names the window that keeps the session alive until it has an agent.
	placeholder = "no-agents"
	// startTimeout also covers the user's tmux.conf, which can run anything.
	startTimeout = 20 * time.Second
)

// Server is crux's own tmux server. It connects on first use, and again after
// a lost connection, starting the server if it is not running.
type Server struct {
	socket, project string
	ctx             context.Context
	cancel          context.CancelFunc

	// connecting is held while current is replaced.
	connecting sync.Mutex
	current    atomic.Pointer[link]

	withholding sync.Mutex
	withheld    []string
}

// link is a connection to the team's session on one run of the server.
type link struct {
	*control
	session, version string
	// baseIndex is the number that the user likes a first window to have.
	baseIndex int
	// pasteFlags have paste-buffer pass on every byte as it is, and then drop the buffer.
	pasteFlags string
	// unsetCount is how many of the withheld variables it has unset.
	unsetCount int
}

func (l *link) isVersion(versions ...string) bool {
	return slices.Contains(versions, strings.TrimRight(l.version, "abc"))
}

// NewServer returns the server behind a socket. The project's name goes in the status line.
func NewServer(socket, project string) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	return &Server{socket: socket, project: project, ctx: ctx, cancel: cancel}
}

// Session returns the name of the team's session. It never waits for tmux.
func (s *Server) Session() string {
	if l := s.current.Load(); l != nil {
		if session := l.watch.session.Load(); session != nil {
			return session[1]
		}
	}
	return sessionName
}

// Close drops the connection for good. The server and its panes go on.
func (s *Server) Close() {
	s.cancel()
	s.connecting.Lock()
	defer s.connecting.Unlock()
	if l := s.current.Load(); l != nil {
		l.close()
	}
}

func (s *Server) connect() (*link, error) {
	s.connecting.Lock()
	defer s.connecting.Unlock()
	if l := s.current.Load(); l != nil && l.alive() {
		return l, l.unset(s.withheldNames())
	}
	var err error
	// A server that is just exiting still accepts a client, and then drops it.
	for range 3 {
		if s.ctx.Err() != nil {
			return nil, ErrDisconnected
		}
		var fresh *link
		if fresh, err = s.open(); err == nil {
			s.current.Store(fresh)
			go s.maintain(fresh)
			return fresh, fresh.unset(s.withheldNames())
		} else if errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	return nil, err
}

func (s *Server) open() (*link, error) {
	session, err := s.findSession()
	if err != nil {
		return nil, err
	}
	// With ignore-size, a person's terminal sets the size while they look, and
	// ours applies again when they leave.
	env, _ := s.environment()
	c, err := dial(fork(s.ctx, env, s.socket, "-C", "attach", "-E", "-f", "ignore-size", "-t", session))
	if err != nil {
		return nil, err
	}
	l := &link{control: c, session: session}
	if err := l.prepare(); err != nil {
		c.close()
		return nil, err
	}
	return l, nil
}

// maintain keeps, for as long as a connection lasts, the server's socket and the settings that the guard sees to.
func (s *Server) maintain(l *link) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
			if _, err := os.Lstat(s.socket); err != nil {
				_, _ = reach(s.ctx, s.socket) // the next tick tries again
			}
		case <-l.watch.atRisk:
			_, _ = l.run(guardCommand, watchRisks) // it fails only with the connection
		case <-l.closed:
			return
		}
	}
}

// findSession returns the id of the team's session, creating it if need be. It
// goes by a mark, because people rename sessions.
func (s *Server) findSession() (string, error) {
	running, err := reach(s.ctx, s.socket)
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
	if id, err := output(ctx, fork(ctx, env, s.socket, arguments(find...)...)); err != nil || id != "" {
		return id, err
	}
	return output(ctx, fork(ctx, env, s.socket, arguments(s.newSession()...)...))
}

// newSession returns the commands that create the team's session, and print its id.
func (s *Server) newSession() [][]string {
	target := "=" + sessionName + ":"
	create := [][]string{
		// Without -E, the session would lack some secrets, such as SSH_AUTH_SOCK, because this client does.
		{"new-session", "-d", "-E", "-P", "-F", "#{session_id}", "-s", sessionName, "-n", placeholder, "-x", width, "-y", height, "env", "cat"},
		{"set", "-t", target, "@crux_team", "1"},
		{"set", "-t", target, "destroy-unattached", "off"},
		{"set", "-t", target, "renumber-windows", "off"},
		{"move-window", "-s", target, "-t", target + "9999"},
	}
	return append(create, sessionOptions(target, s.project, leaveHint)...)
}

// prepare sets up a new connection, and ends the client of a crashed crux,
// which no detach-client can remove.
func (l *link) prepare() error {
	lines, err := l.run(
		command("display", "-p", "#{version} #{base-index} #{@crux_client}"),
		command("list-commands", "-F", "#{command_list_usage}", "paste-buffer"),
		command("list-clients", "-F", "#{?client_control_mode,#{client_pid},}"),
		command("set", "-g", "@crux_client", strconv.Itoa(l.cmd.Process.Pid)),
		command("refresh-client", "-C", width+"x"+height),
		// tmux 3.3 can miss a child's exit, and then runs no pane-died hook.
		command("refresh-client", "-B", "panes::#{W:#{P:#{?pane_dead,#{pane_id},}#{?pane_input_off,-#{pane_id},}}}"),
		watchRisks,
	)
	if err != nil {
		return err
	}
	// From 3.7, tmux rewrites what it does not take for printable, unless it gets -S.
	l.pasteFlags = "-dpr"
	if switches, _, _ := strings.Cut(lines[1], "]"); strings.Contains(switches, "S") {
		l.pasteFlags += "S"
	}
	var stale int
	_, _ = fmt.Sscan(lines[0], &l.version, &l.baseIndex, &stale) // a new server has had no client
	if stale > 0 && slices.Contains(lines[2:], strconv.Itoa(stale)) {
		_ = syscall.Kill(stale, syscall.SIGKILL)
	}
	return nil
}

// fork prepares a client of a running server. With -N, no command starts a second one.
func fork(ctx context.Context, env []string, socket string, args ...string) *exec.Cmd {
	return client(ctx, env, append([]string{"-N", "-S", socket}, args...)...)
}

// client prepares a run of tmux. -u keeps text whole where there is no locale.
func client(ctx context.Context, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "tmux", append([]string{"-u"}, args...)...)
	// tmux-continuum neither saves nor restores the user's own server while it
	// sees other processes whose command starts with "tmux".
	cmd.Args[0] = cmd.Path
	cmd.Dir = "/"
	cmd.Env = append([]string{}, env...) // nil would pass on every variable
	cmd.WaitDelay = time.Second
	return cmd
}

// ownClient prepares a client that acts for a person, with their environment.
func ownClient(ctx context.Context, socket string, commands ...[]string) *exec.Cmd {
	_, _ = reach(ctx, socket) // the client says what is wrong
	return fork(ctx, outsideTmux(), socket, arguments(commands...)...)
}

// output runs a client that was prepared with ctx.
func output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("tmux does not answer; look for a command that hangs in your tmux.conf: %w", ctx.Err())
	case err != nil:
		return "", fmt.Errorf("tmux: %s (%w)", strings.TrimSpace(stderr.String()), err)
	}
	return strings.TrimSpace(string(out)), nil
}
