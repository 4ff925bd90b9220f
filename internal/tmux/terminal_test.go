package tmux

import (
	"testing"

	"crux/internal/proc"
)

// This is here and not in proc, because a pane is the terminal that it is used on.
func TestReadTerminal(t *testing.T) {
	s := newServer(t)
	for mode, want := range map[string][2]bool{"echo": {true, false}, "-echo": {true, true}, "raw -echo": {false, false}} {
		p := spawn(t, s, "stty "+mode+"; printf go; cat")
		got, err := proc.ReadTerminal(await(t, p, shows("go")).TTY)
		if err != nil || [2]bool{got.LineLimit > 0, got.IsEchoOff} != want || got.HasUnreadInput {
			t.Errorf("stty %s: got %+v, %v", mode, got, err)
		}
	}
}
