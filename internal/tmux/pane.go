package tmux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// ErrGone means that a pane no longer exists.
var ErrGone = errors.New("the pane is gone")

// Pane is one agent's pane, on one connection.
type Pane struct {
	ID string
	// Tag is the word that identifies the launch in the pane's command line.
	Tag    string
	link   *link
	socket string
	// keys belongs to the one goroutine that looks and types.
	keys keyWatch
	// spawned says that this connection has seen all of the pane's output.
	spawned, retired bool
}

// tagged finds a tag at the end of a pane's start command. A tag is part of
// the command so that no crash can leave a pane without one.
var tagged = regexp.MustCompile(`^(%\d+) .*\b(crux-[0-9a-f]+-[0-9a-f]+)"?$`)

// linger runs its arguments and outlives them a little. tmux 3.2 crashes if a
// pane dies while some of its output is still on the way to a control client.
const linger = `trap : HUP INT QUIT TERM; "$@"; status=$?; trap '' HUP INT QUIT TERM; sleep 0.2; exit $status`

// Panes returns the panes that Spawn started, on this or an earlier connection.
func (s *Server) Panes() ([]*Pane, error) {
	l, err := s.connect()
	if err != nil {
		return nil, err
	}
	lines, err := l.run(command("list-panes", "-a", "-F", "#{pane_id} #{pane_start_command}"))
	var panes []*Pane
	seen := map[string]bool{} // a window is listed once for each view of it
	for _, line := range lines {
		if match := tagged.FindStringSubmatch(line); match != nil && !seen[match[1]] {
			seen[match[1]] = true
			panes = append(panes, &Pane{ID: match[1], Tag: match[2], link: l, socket: s.socket})
		}
	}
	return panes, err
}

// Spawn executes argv, with the tag as a last argument, in a new window: at the
// given position among the windows, if that is free. A tag has the form crux-HEX-HEX.
func (s *Server) Spawn(name string, position int, tag string, argv []string) (*Pane, error) {
	l, err := s.connect()
	if err != nil {
		return nil, err
	}
	// The window bears the tag as its name until the list has set it up, as its
	// id is not known yet. A program that exits at once is then kept all the same.
	window := l.session + ":=" + tag
	if l.isVersion("3.2") {
		argv = append([]string{"/bin/sh", "-c", linger, "sh"}, argv...)
	}
	open := func(index string) ([]string, error) {
		return l.run(
			command(autoSize...),
			command(slices.Concat([]string{"new-window", "-d", "-P", "-F", "#{pane_id}", "-t", l.session + ":" + index, "-n", tag, "--"}, argv, []string{tag})...),
			command("set", "-p", "-t", window, "@crux_agent", "1"),
			command("set", "-p", "-t", window, "remain-on-exit", "on"),
			command("set", "-p", "-t", window, "synchronize-panes", "off"),
			// A death has no notification of its own, but a change of mode has.
			command("set-hook", "-p", "-t", window, "pane-died", "clock-mode ; copy-mode -q"),
			command("rename-window", "-t", window, "--", literal(name)),
		)
	}
	lines, err := open(strconv.Itoa(l.baseIndex + position))
	if err != nil && strings.Contains(err.Error(), "in use") {
		lines, err = open("")
	} else if err == nil && position == 0 {
		_, _ = l.run(command("select-window", "-t", lines[0])) // it is where people arrive
	}
	if err != nil {
		return nil, fmt.Errorf("open a window: %w", err)
	}
	_, _ = l.run(command("kill-window", "-t", l.session+":="+placeholder)) // only the first finds it
	return &Pane{ID: lines[0], Tag: tag, link: l, socket: s.socket, spawned: true}, nil
}

// Replace moves the pane to where an old one is, and closes that, so that an
// agent stays where people put it. respawn-pane would be simpler, but with a
// control client attached it loses output and can crash the server.
func (p *Pane) Replace(old *Pane) error {
	old.Retire()
	_, err := p.run(command("swap-pane", "-d", "-Z", "-s", p.ID, "-t", old.ID))
	return errors.Join(err, old.Close())
}

// Watch has wake signalled, without blocking, whenever the pane may look
// different: on output, a change of mode or size, death or a lost connection.
func (p *Pane) Watch(wake chan<- struct{}) {
	p.link.watch.update(p.ID, func(a *activity) { a.wake = wake })
}

// Close removes the pane.
func (p *Pane) Close() error {
	p.Retire()
	_, err := p.run(command("kill-pane", "-t", p.ID))
	p.link.watch.forget(p.ID)
	return err
}

// Label sets what the status line shows for the pane.
func (p *Pane) Label(label, state string) error {
	_, err := p.run(
		command("set", "-p", "-t", p.ID, "@crux_label", literal(label)),
		command("set", "-p", "-t", p.ID, "@crux_state", state),
	)
	return err
}

// Announce shows a line, unless it is "", to every person who is attached, and
// can ring their bell.
func (s *Server) Announce(text string, bell bool) error {
	l, err := s.connect()
	if err != nil {
		return err
	}
	clients, err := l.run(command("list-clients", "-F", "#{?client_control_mode,,#{client_tty}}"))
	// display-message passes its text through strftime as well.
	text = strings.ReplaceAll(literal(text), "%", "%%")
	for _, client := range clients {
		switch {
		case client == "" || text == "":
		case l.isVersion("3.2"):
			// Its display cannot be given a client. From outside, it takes the one that was used last.
			ctx, cancel := context.WithTimeout(s.ctx, time.Second)
			_, _ = output(ctx, ownClient(ctx, s.socket, []string{"display", "-d", "8000", "--", text}))
			cancel()
		default:
			_, _ = l.run(command("display", "-d", "8000", "-c", client, "--", text))
		}
		if client != "" && bell {
			ring(client)
		}
	}
	return err
}

// ring writes to a client's terminal itself, since tmux has no command for the bell.
func ring(tty string) {
	if terminal, err := os.OpenFile(tty, os.O_WRONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0); err == nil {
		_, _ = terminal.WriteString("\a") // the client may just have left
		_ = terminal.Close()
	}
}

func (p *Pane) run(commands ...string) ([]string, error) {
	lines, err := p.link.run(commands...)
	return lines, paneError(err)
}

func paneError(err error) error {
	if err != nil && strings.Contains(err.Error(), "can't find pane") {
		return ErrGone
	}
	return err
}
