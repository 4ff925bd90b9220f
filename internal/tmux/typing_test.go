package tmux

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

// The program draws nothing, so only tmux can know of the keys.
func TestNothingIsTypedRightAfterAPersonsKey(t *testing.T) {
	for name, press := range map[string]func(t *testing.T, s *Server, p *Pane) func(){
		"sent": func(t *testing.T, s *Server, p *Pane) func() {
			return func() {
				_, err := runClient(t.Context(), clientCommand(t.Context(), os.Environ(), s.socket, "send-keys", "-t", p.ID, "x"))
				must(t, err)
			}
		},
		"typed": func(t *testing.T, s *Server, p *Pane) func() {
			terminal := spawn(t, newServer(t), "unset TMUX; exec tmux -S "+s.socket+" attach")
			captureUntil(t, p, func(view View) bool { return strings.Contains(view.keys, p.ID) })
			return func() {
				before := captureUntil(t, p, func(View) bool { return true })
				must(t, terminal.ForceKeys("x"))
				captureUntil(t, p, func(view View) bool { return view.keys != before.keys })
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			p := spawn(t, s, `stty -echo; printf go; read line; echo "got $line."; cat`)
			await(t, p, shows("go"))
			key := press(t, s, p)
			calm := func(view View) bool { return !view.IsTyping }
			must(t, p.Press(captureUntil(t, p, calm), "own", "a"))
			before := await(t, p, shows("go"))
			if before.IsTyping {
				t.Fatal("crux's own key was taken for a person's")
			}
			key()
			if err := p.Press(before, "enter", "Enter"); !errors.Is(err, ErrChanged) {
				t.Fatalf("an Enter on the capture from before the key gave %v", err)
			}
			must(t, p.Press(captureUntil(t, p, calm), "later", "b", "Enter"))
			await(t, p, shows("got axb."))
		})
	}
}

// captureUntil polls, for changes of which tmux sends no notification.
func captureUntil(t *testing.T, p *Pane, holds func(View) bool) View {
	t.Helper()
	for deadline, tick := time.After(testTimeout), time.Tick(10*time.Millisecond); ; {
		view, err := p.Capture()
		must(t, err)
		if holds(view) {
			return view
		}
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up at %+v", view)
		}
	}
}

func TestAKeyIsUnseenUntilItCanHaveBeenDrawn(t *testing.T) {
	var watch keyTracker
	for _, test := range []struct {
		reading string
		millis  int64
		want    bool
	}{
		{"0", 100_000, false},
		{"01", 101_000, true},
		{"01", 101_499, true},
		{"01", 101_500, false},
		{"01:%2=102", 102_100, false}, // another pane's
		{"01:%2=102:%1=102", 102_100, true},
		{"01:%1=102", 103_499, true},
		{"01:%1=102", 103_500, false},
		{"01:%1=5000", 104_000, false}, // the clock has been set back
	} {
		if got := watch.observe(test.reading, "%1", time.UnixMilli(test.millis)); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
