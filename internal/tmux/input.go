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

// ErrChanged means that nothing was typed, because the pane has changed since the view that the caller gave.
var ErrChanged = errors.New("the pane has changed")

// maxInlineText is the longest text that is sent on the connection, and not through a file.
// tmux takes half a second to parse a megabyte there, during which it serves no other pane.
const maxInlineText = 8 << 10

// Paste pastes each piece, with bracketed paste if the program asked for it, unless the pane has
// changed since the view. The stamp, a single word, is stored on the pane in the same step, so
// that even after a crash it is known whether the paste happened.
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

// Press is like Paste, for keys by their tmux names.
func (p *Pane) Press(since View, stamp string, keys ...string) error {
	err := p.sendIfUnchanged(since, stamp, nil, []string{p.sendKeysCommand(keys)}, nil)
	if err == nil {
		p.keys.sent++
	}
	return err
}

// ForceKeys sends keys without checking the pane first, and leaves copy mode if need be.
func (p *Pane) ForceKeys(keys ...string) error {
	_, err := p.run(command("copy-mode", "-q", "-t", p.ID), p.sendKeysCommand(keys))
	if err == nil {
		p.keys.sent++
	}
	return err
}

func (p *Pane) sendKeysCommand(keys []string) string {
	return command(append([]string{"send-keys", "-t", p.ID}, keys...)...)
}

// sendIfUnchanged runs the commands before, and then has tmux compare the pane with a view in the
// same step as it types. If they match it runs then, and else otherwise. The check is needed because
// a person may have pressed a key, a new dialog moves the cursor, copy mode would swallow the
// input, and a paste into a dead pane crashes tmux 3.3.
func (p *Pane) sendIfUnchanged(since View, stamp string, before, then, otherwise []string) error {
	// tmux 3.3 never frees the commands that `if` runs. So this one runs none: it
	// names an unknown command, and that error drops the rest of the list.
	const refusal = "crux-pane-changed"
	if since.IsTyping {
		return ErrChanged
	}
	cursor := since.Screen.Cursor
	const actual = "#{pane_dead} #{pane_in_mode} #{pane_input_off} #{cursor_x} #{cursor_y} #{pane_pid} " + keysFormat
	expected := fmt.Sprintf("0 0 0 %d %d %d %s", cursor.X, cursor.Y, since.PID, since.keys)
	check := command("if", "-F", "-t", p.ID, "#{!=:"+actual+","+expected+"}", refusal)
	mark := command("set", "-p", "-t", p.ID, "@crux_stamp", stamp)
	_, err := p.run(slices.Concat(before, []string{check}, then, []string{mark})...)
	if err == nil || !strings.Contains(err.Error(), refusal) {
		return err
	}
	if len(otherwise) > 0 {
		_, _ = p.run(otherwise...) // the next capture reports any error
	}
	return ErrChanged
}
