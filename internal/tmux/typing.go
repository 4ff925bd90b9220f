package tmux

import (
	"strconv"
	"strings"
	"time"
)

// A key that a person presses shows only once the program has drawn it. So the screen alone cannot
// keep crux's Enter from submitting that key too. tmux knows of the key at once, so crux asks tmux.

// echoDelay is how long a program may take to draw a key.
const echoDelay = 500 * time.Millisecond

// countKeys has tmux count, for each pane, the send-keys that it gets.
var countKeys = []string{"set-hook", "-g", "after-send-keys[90]", "set -pF @crux_keys '#{e|+:#{@crux_keys},1}'"}

// countInterrupts has tmux count the send-keys that hold Ctrl-C, in any spelling. bindInterrupt
// sends a person's Ctrl-C through send-keys, so that it is counted too.
var (
	countInterrupts = []string{"set-hook", "-g", "after-send-keys[91]",
		"set -pF @crux_interrupts '#{e|+:#{@crux_interrupts},#{?pane_in_mode,0," + sendsCtrlC + "}}'"}
	bindInterrupt = []string{"bind", "-n", "C-c", "send-keys", "C-c"}
)

const sendsCtrlC = `#{||:#{m/ri:(^| )(C-c|\^c|\\003|0x0?3)( |$),#{hook_arguments}},#{m/r:^-H.* 0?3( |$),#{hook_arguments}}}`

// keysFormat gives the count of keys, and then ":PANE=SECOND" for each session that has a
// person attached: its active pane, and the time of its last key. The team's own
// session always has one client, which is crux.
const keysFormat = "0#{@crux_keys}#{S:#{?#{!=:#{session_attached},#{?@crux_team,1,0}},:#{pane_id}=#{session_activity},}}"

// keyTracker follows the keys that anyone but crux sends to one pane.
type keyTracker struct {
	// sent is the count of send-keys that crux knows of, and lastSent is when the pane last had a higher one.
	sent     int
	lastSent time.Time
	// lastKey is the time of the last key, an attached person's included.
	lastKey time.Time
}

// observe records a value of keysFormat. It returns true if the pane may have had a
// key that its screen does not show yet.
func (w *keyTracker) observe(reading, pane string, now time.Time) bool {
	fields := strings.Split(reading, ":")
	sent, _ := strconv.Atoi(fields[0])
	if sent > w.sent {
		w.lastSent = now
		w.lastKey = now
	}
	w.sent = sent
	for _, field := range fields[1:] {
		active, activity, _ := strings.Cut(field, "=")
		second, _ := strconv.ParseInt(activity, 10, 64)
		if active == pane && second > w.lastKey.Unix() {
			w.lastKey = time.Unix(second, 0)
		}
		// Until that second is over, a further key would not change the reading.
		since := now.Sub(time.Unix(second, 0))
		if active == pane && since.Abs() < time.Second+echoDelay {
			return true
		}
	}
	return now.Sub(w.lastSent) < echoDelay
}

// WithoutTyping returns the view with IsTyping cleared, for a caller who knows that the program has read every key.
func (v View) WithoutTyping() View {
	v.IsTyping = false
	return v
}
