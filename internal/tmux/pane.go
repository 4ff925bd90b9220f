package tmux

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ErrGone means that a pane no longer exists.
var ErrGone = errors.New("the pane is gone")

// Pane is one agent's pane, on one connection.
type Pane struct {
	ID string
	// Tag is the word that identifies the launch in the pane's command line.
	Tag    string
	conn   *connection
	socket string
	// keys belongs to the one goroutine that captures and types.
	keys keyTracker
	// hasSeenAllOutput means that the pane was spawned on this connection.
	hasSeenAllOutput bool
	// isFocusStopped means that StopFocusReports has run.
	isFocusStopped bool
}

// tagPattern finds a tag at the end of a pane's start command. A tag is part of
// the command so that no crash can leave a pane without one.
var tagPattern = regexp.MustCompile(`^(%\d+) .*\b(crux-[0-9a-f]+-[0-9a-f]+)"?$`)

// lingerScript runs its arguments and outlives them a little. tmux 3.2 crashes if a
// pane dies while some of its output is still on the way to a control client.
const lingerScript = `trap : HUP INT QUIT TERM; "$@"; status=$?; trap '' HUP INT QUIT TERM; sleep 0.2; exit $status`

// Panes returns the panes that Spawn started, on this or an earlier connection.
func (s *Server) Panes() ([]*Pane, error) {
	conn, err := s.connect()
	if err != nil {
		return nil, err
	}
	lines, err := conn.run(command("list-panes", "-a", "-F", "#{pane_id} #{pane_start_command}"))
	var panes []*Pane
	seen := map[string]bool{} // a window is listed once for each view of it
	for _, line := range lines {
		if match := tagPattern.FindStringSubmatch(line); match != nil && !seen[match[1]] {
			seen[match[1]] = true
			panes = append(panes, &Pane{ID: match[1], Tag: match[2], conn: conn, socket: s.socket})
		}
	}
	return panes, err
}

// Spawn executes argv, with the tag as a last argument, in a new window: at the
// given position among the windows, if that is free. A tag has the form crux-HEX-HEX.
func (s *Server) Spawn(name string, position int, tag string, argv []string) (*Pane, error) {
	conn, err := s.connect()
	if err != nil {
		return nil, err
	}
	// The window's id is not known within the list of commands, so the tag is its name until the last one.
	// As one list sets it all up, the pane remains even if its program exits at once.
	window := conn.session + ":=" + tag
	if conn.isVersion("3.2") {
		argv = append([]string{"/bin/sh", "-c", lingerScript, "sh"}, argv...)
	}
	open := func(index string) ([]string, error) {
		newWindow := []string{"new-window", "-d", "-P", "-F", "#{pane_id}", "-t", conn.session + ":" + index, "-n", tag, "--"}
		return conn.run(
			command(autoSize...),
			command(slices.Concat(newWindow, argv, []string{tag})...),
			command("set", "-p", "-t", window, "@crux_agent", "1"),
			command("set", "-p", "-t", window, "remain-on-exit", "on"),
			command("set", "-p", "-t", window, "synchronize-panes", "off"),
			// tmux sends no notification when a pane dies, but does when its mode changes.
			command("set-hook", "-p", "-t", window, "pane-died", "clock-mode ; copy-mode -q"),
			command("rename-window", "-t", window, "--", escapeFormat(name)),
		)
	}
	lines, err := open(strconv.Itoa(conn.baseIndex + position))
	if err != nil && strings.Contains(err.Error(), "in use") {
		lines, err = open("")
	} else if err == nil && position == 0 {
		_, _ = conn.run(command("select-window", "-t", lines[0])) // people see this window first
	}
	if err != nil {
		return nil, fmt.Errorf("open a window: %w", err)
	}
	_, _ = conn.run(command("kill-window", "-t", conn.session+":="+placeholderWindow)) // it fails after the first spawn
	return &Pane{ID: lines[0], Tag: tag, conn: conn, socket: s.socket, hasSeenAllOutput: true}, nil
}

// Replace moves the pane to where an old one is, and closes that, so that an
// agent stays where people put it. respawn-pane would be simpler, but with a
// control client attached it loses output and can crash the server.
func (p *Pane) Replace(old *Pane) error {
	old.StopFocusReports()
	_, err := p.run(command("swap-pane", "-d", "-Z", "-s", p.ID, "-t", old.ID))
	return errors.Join(err, old.Close())
}

// Watch makes the pane signal wake, without blocking, whenever it may have changed:
// on output, a change of mode or size, its death or a lost connection.
func (p *Pane) Watch(wake chan<- struct{}) {
	p.conn.watch.update(p.ID, func(a *paneActivity) { a.wake = wake })
}

// Close removes the pane.
func (p *Pane) Close() error {
	p.StopFocusReports()
	_, err := p.run(command("kill-pane", "-t", p.ID))
	p.conn.watch.forget(p.ID)
	return err
}

// SetLabel sets what the status line shows for the pane.
func (p *Pane) SetLabel(label, state string) error {
	_, err := p.run(
		command("set", "-p", "-t", p.ID, "@crux_label", escapeFormat(label)),
		command("set", "-p", "-t", p.ID, "@crux_state", state),
	)
	return err
}

func (p *Pane) run(commands ...string) ([]string, error) {
	lines, err := p.conn.run(commands...)
	return lines, paneError(err)
}

func paneError(err error) error {
	if err != nil && strings.Contains(err.Error(), "can't find pane") {
		return ErrGone
	}
	return err
}
