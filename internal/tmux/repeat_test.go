package tmux

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyRepeatsWakeLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		watch, wake := newWatcher(), make(chan struct{}, 1)
		p := &Pane{ID: "%1", conn: &connection{control: &control{watch: watch}}}
		p.Watch(wake)
		// delay prints a piece and returns how long its wake-up takes, by the bubble's clock.
		delay := func(piece string, then func()) time.Duration {
			start := time.Now()
			watch.handleNotification("%output %1 " + piece)
			then()
			<-wake
			watch.update(p.ID, (*paneActivity).cancelDelayedWake) // as a capture does
			return time.Since(start)
		}
		nothing := func() {}
		for _, c := range []struct {
			what, piece string
			expect      bool
			then        func()
			want        time.Duration
		}{
			{"output", "| 1s", false, nothing, 0},
			{"a repeat at the prompt", "| 1s", false, nothing, 0},
			{"the turn's first frame", "| 1s", true, nothing, 0},
			{"its second", "/ 1s", true, nothing, 0},
			{"the first again, later", "| 12s", true, nothing, repeatDelay},
			{"a question", "Proceed?", true, nothing, 0},
			{"a repeat as the turn ends", "/ 13s", true, func() { p.ExpectRepeats(false) }, 0},
			{"the next turn's first frame", "| 1s", true, nothing, 0},
		} {
			p.ExpectRepeats(c.expect)
			if got := delay(c.piece, c.then); got != c.want {
				t.Errorf("%s wakes after %s, want %s", c.what, got, c.want)
			}
		}
	})
}

func TestAViewIsQuietOnlySinceOutputThatNoCaptureHasSeen(t *testing.T) {
	p := spawn(t, newServer(t), "stty -echo; printf ready; read -r _; printf ' done'; exec cat")
	view := await(t, p, shows("ready"))
	must(t, p.Press(view, "x", "Enter"))
	await(t, p, shows("ready done"))
	hourAgo := time.Now().Add(-time.Hour)
	p.conn.watch.update(p.ID, func(a *paneActivity) { a.changedAt, a.hasUnseenChange = hourAgo, true })
	first, err := p.Capture()
	must(t, err)
	second, err := p.Capture()
	must(t, err)
	if first.QuietFor < time.Hour || second.QuietFor != 0 {
		t.Errorf("quiet for %s and then %s", first.QuietFor, second.QuietFor)
	}
}
