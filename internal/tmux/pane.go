package tmux

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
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
}

// tagged finds a tag at the end of a pane's start command. A tag is part of
// the command so that no crash can leave a pane without one.
var tagged = regexp.MustCompile(`^(%\d+) .*\b(crux-[0-9a-f]+-[0-9a-f]+)"?$`)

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

// Spawn executes argv, with the tag as a last argument, in a new window. A tag
// has the form crux-HEX-HEX.
func (s *Server) Spawn(name, tag string, argv []string) (*Pane, error) {
	l, err := s.connect()
	if err != nil {
		return nil, err
	}
	// The window bears the tag as its name until the list has set it up, as its
	// id is not known yet. A program that exits at once is then kept all the same.
	window := l.session + ":=" + tag
	lines, err := l.run(
		command(append([]string{"new-window", "-d", "-P", "-F", "#{pane_id}", "-t", l.session + ":", "-n", tag, "--"}, append(argv, tag)...)...),
		command("set", "-p", "-t", window, "remain-on-exit", "on"),
		command("set", "-p", "-t", window, "synchronize-panes", "off"),
		// A death has no notification of its own, but a change of mode has.
		command("set-hook", "-p", "-t", window, "pane-died", "clock-mode ; copy-mode -q"),
		command("rename-window", "-t", window, "--", literal(name)),
	)
	if err != nil {
		return nil, fmt.Errorf("open a window: %w", err)
	}
	if _, err := l.run(command("kill-window", "-t", l.session+":="+placeholder)); err == nil {
		_, _ = l.run(command("move-window", "-r", "-t", l.session+":"))
	}
	return &Pane{ID: lines[0], Tag: tag, link: l, socket: s.socket}, nil
}

// Respawn executes argv in place of whatever the pane ran, so that the agent
// stays where people put it.
func (p *Pane) Respawn(tag string, argv []string) error {
	p.link.watch.update(p.ID, func(a *activity) { *a = activity{wake: a.wake} })
	_, err := p.run(command(append([]string{"respawn-pane", "-k", "-t", p.ID, "--"}, append(argv, tag)...)...))
	if err == nil {
		p.Tag = tag
	}
	return err
}

// Watch has wake signalled, without blocking, whenever the pane may look
// different: on output, a change of mode or size, death or a lost connection.
func (p *Pane) Watch(wake chan<- struct{}) {
	p.link.watch.update(p.ID, func(a *activity) { a.wake = wake })
}

// Close removes the pane.
func (p *Pane) Close() error {
	p.Watch(nil)
	_, err := p.run(command("kill-pane", "-t", p.ID))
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

// Announce shows a line to every person who is attached.
func (s *Server) Announce(text string) error {
	l, err := s.connect()
	if err != nil {
		return err
	}
	clients, err := l.run(command("list-clients", "-F", "#{?client_control_mode,,#{client_name}}"))
	// display-message passes its text through strftime as well.
	text = strings.ReplaceAll(literal(text), "%", "%%")
	for _, client := range clients {
		if client != "" {
			_, _ = l.run(command("display", "-d", "8000", "-c", client, "--", text))
		}
	}
	return err
}

func (p *Pane) run(commands ...string) ([]string, error) {
	lines, err := p.link.run(commands...)
	if err != nil && strings.Contains(err.Error(), "can't find pane") {
		return nil, ErrGone
	}
	return lines, err
}
