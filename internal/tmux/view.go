package tmux

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"crux/pkg/types"
)

// View is a pane at one instant.
type View struct {
	Screen types.Screen
	// History is the number of rows that have scrolled off the top.
	History int
	// PID can be 0 if the pane is dead.
	PID int
	TTY string
	// Stamp is that of the last Paste or Press that went through.
	Stamp string
	// Bracketed is whether the program last switched bracketed paste on or off. It is nil
	// if this connection has seen neither.
	Bracketed *bool
	// QuietFor is how long the screen has been unchanged, at least. It is 0 if that is not known.
	QuietFor time.Duration
	// Interrupts counts the presses of Ctrl-C in the pane, whoever made them.
	Interrupts int
	// LastKey is when someone else last sent the pane a key. For an attached person it is exact to the second.
	LastKey time.Time
	Dead    bool
	// InMode means copy mode or a similar one, in which keys go to tmux.
	InMode   bool
	InputOff bool
	// IsTyping means that a person has just pressed a key, which the screen may not show yet.
	IsTyping bool
	// keys is the value of keysFormat.
	keys string
}

// viewFormat has a dot before each field that can be empty, as the pid of a dead pane is after tmux 3.7.
const viewFormat = "#{cursor_x} #{cursor_y} #{pane_width} #{history_size} .#{pane_pid} " +
	"#{pane_dead} #{?pane_in_mode,1,0} #{pane_input_off} #{session_id} #{window_linked} " +
	"0#{@crux_interrupts} .#{pane_tty} .#{@crux_stamp} " + keysFormat + " |#{pane_title}"

// Capture reads the pane's screen and status in one round trip.
func (p *Pane) Capture() (View, error) {
	var view View
	p.conn.watch.update(p.ID, (*paneActivity).cancelDelayedWake)
	requested := time.Now()
	lines, status, err := p.capture(viewFormat, "-e")
	if err != nil {
		return view, err
	}
	p.conn.watch.update(p.ID, func(a *paneActivity) {
		if a.isPasteModeKnown {
			view.Bracketed = new(a.isBracketed)
		}
		// tmux reports output before it answers a later command.
		if a.hasUnseenChange {
			view.QuietFor = max(requested.Sub(a.changedAt), 0)
			a.hasUnseenChange = false
		}
	})
	view.Screen = types.ParseScreen(strings.Join(lines, "\n") + "\n")
	session, linked, err := view.parseStatus(status)
	if err != nil {
		return view, fmt.Errorf("tmux described pane %s as %q: %w", p.ID, status, err)
	}
	view.IsTyping = p.keys.observe(view.keys, p.ID, requested)
	view.LastKey = p.keys.lastKey
	if session != p.conn.session && !linked {
		// A person moved it away, and tmux reports output from our session only.
		_, err = p.run(command("link-window", "-d", "-s", p.ID, "-t", p.conn.session+":"))
	}
	return view, err
}

// parseStatus fills the view from a line of viewFormat. It returns the window's
// session, and whether other sessions have the window too.
func (v *View) parseStatus(line string) (session string, linked bool, err error) {
	status, title, _ := strings.Cut(line, " |")
	var cursor types.Cursor
	var pid, interrupts string
	if _, err := fmt.Sscan(status, &cursor.X, &cursor.Y, &v.Screen.Width, &v.History, &pid,
		&v.Dead, &v.InMode, &v.InputOff, &session, &linked, &interrupts, &v.TTY, &v.Stamp, &v.keys); err != nil {
		return "", false, err
	}
	v.Screen.Cursor = &cursor
	v.Screen.Title = title
	v.Interrupts, _ = strconv.Atoi(interrupts)
	v.TTY = v.TTY[1:]
	v.Stamp = v.Stamp[1:]
	if pid != "." {
		v.PID, err = strconv.Atoi(pid[1:])
	}
	return session, linked, err
}

// TimeSinceChange returns how long ago tmux last reported a change to the pane.
func (p *Pane) TimeSinceChange() (quiet time.Duration) {
	p.conn.watch.update(p.ID, func(a *paneActivity) { quiet = time.Since(a.changedAt) })
	return quiet
}

// Scrollback returns the plain text of rows first to last, with wrapped rows
// joined. Row 0 is the top of the screen and negative rows are history. It also
// returns the size of the history, since the rows shift when that changes.
func (p *Pane) Scrollback(first, last int) (text string, history int, err error) {
	lines, size, err := p.capture("#{history_size}", "-J", "-S", strconv.Itoa(first), "-E", strconv.Itoa(last))
	if err != nil {
		return "", 0, err
	}
	history, err = strconv.Atoi(size)
	return strings.Join(lines, "\n"), history, err
}

// ClearHistory drops the pane's scrollback.
func (p *Pane) ClearHistory() error {
	_, err := p.run(command("clear-history", "-t", p.ID))
	return err
}

// ExitStatus returns how a dead pane's program ended, such as "status 1" or "signal 9".
func (p *Pane) ExitStatus() (how string, success bool) {
	for range 10 {
		lines, err := p.run(command("display", "-p", "-t", p.ID, "#{pane_dead_status} #{pane_dead_signal}"))
		if err != nil || len(lines) == 0 {
			break
		}
		status, signal, _ := strings.Cut(lines[0], " ")
		if status != "" {
			return "status " + status, status == "0"
		}
		if signal != "" {
			return "signal " + signal, false
		}
		// tmux 3.3 can miss the SIGCHLD. Another child's exit makes it check again.
		_, _ = p.run(command("run-shell", "-b", "true"))
		time.Sleep(20 * time.Millisecond)
	}
	return "a signal", false // tmux 3.2 does not name it
}
