package tmux

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ErrChanged means that nothing was typed, because the pane is no longer as it
// was in the view that the caller decided on.
var ErrChanged = errors.New("the pane has changed")

// maxInlineText is the longest text sent on the connection itself. tmux parses a
// megabyte there in half a second, during which it serves no other pane.
const maxInlineText = 8 << 10

// Paste pastes each piece, in brackets if the program asked for them, unless
// the pane has changed since the view. The stamp, a word, is left on the pane in
// the same step, so that even after a crash it is known whether the paste happened.
func (p *Pane) Paste(since View, stamp string, pieces ...string) error {
	var load, paste, drop []string
	for i, piece := range pieces {
		buffer := "crux" + p.ID + "-" + strconv.Itoa(i)
		if len(piece) <= maxInlineText {
			load = append(load, command("set-buffer", "-b", buffer, "--", piece))
		} else {
			file := filepath.Join(filepath.Dir(p.socket), buffer)
			defer os.Remove(file)
			if err := os.WriteFile(file, []byte(piece), 0o600); err != nil {
				return err
			}
			load = append(load, command("load-buffer", "-b", buffer, escapeFormat(file)))
		}
		paste = append(paste, command("paste-buffer", p.conn.pasteFlags, "-b", buffer, "-t", p.ID))
		drop = append(drop, command("delete-buffer", "-b", buffer))
	}
	return p.sendIfUnchanged(since, stamp, load, paste, drop)
}

// Press is Paste for keys, by their tmux names.
func (p *Pane) Press(since View, stamp string, keys ...string) error {
	err := p.sendIfUnchanged(since, stamp, nil, []string{command(append([]string{"send-keys", "-t", p.ID}, keys...)...)}, nil)
	if err == nil {
		p.keys.sent++
	}
	return err
}

// Force sends keys wherever the cursor is, leaving copy mode if need be.
func (p *Pane) Force(keys ...string) error {
	_, err := p.run(command("copy-mode", "-q", "-t", p.ID), command(append([]string{"send-keys", "-t", p.ID}, keys...)...))
	if err == nil {
		p.keys.sent++
	}
	return err
}

// sendIfUnchanged has tmux itself check the pane in the same step as it types. A person
// may have pressed a key; a new dialog moves the cursor; copy mode would swallow the
// input; and a paste into a dead pane crashes tmux 3.3.
func (p *Pane) sendIfUnchanged(since View, stamp string, before, then, otherwise []string) error {
	// tmux 3.3 never frees the commands that `if` runs. So this one runs none: it
	// names an unknown command, and that error drops the rest of the list.
	const refusal = "crux-pane-changed"
	if since.Typing {
		return ErrChanged
	}
	cursor := since.Screen.Cursor
	changed := fmt.Sprintf("#{!=:#{pane_dead} #{pane_in_mode} #{pane_input_off} #{cursor_x} #{cursor_y} #{pane_pid} %s,0 0 0 %d %d %d %s}",
		keysFormat, cursor.X, cursor.Y, since.PID, since.keys)
	guard := command("if", "-F", "-t", p.ID, changed, refusal)
	mark := command("set", "-p", "-t", p.ID, "@crux_stamp", stamp)
	_, err := p.run(slices.Concat(before, []string{guard}, then, []string{mark})...)
	if err == nil || !strings.Contains(err.Error(), refusal) {
		return err
	}
	if len(otherwise) > 0 {
		_, _ = p.run(otherwise...) // the next look meets any fault
	}
	return ErrChanged
}
