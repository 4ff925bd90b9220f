package tmux

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
)

// Whatever a pane shows, its capture comes back whole and none of it counts as a notification.
func FuzzCapturedText(f *testing.F) {
	for _, seed := range []string{"", "a\nb", "%end 1 7 1\n%exit\n%output %9 x", "%error 1 7 1\n%begin 1 8 1", "%begin 1 9 1\n%end 1 8 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, shown string) {
		const sentinel = "a-line-that-no-pane-can-guess"
		if strings.Contains(shown, sentinel) {
			return
		}
		stream := "%begin 1 6 0\n%end 1 6 0\n%begin 1 7 1\n" + shown + "\n%end 1 7 1\n%output %1 between\n" +
			"%begin 1 8 1\nfacts\n%end 1 8 1\n%begin 1 9 1\n" + sentinel + "\n%end 1 9 1\n%output %2 after\n"
		c := &control{sentinel: sentinel, watch: newWatcher(), replies: make(chan chan []string, 1)}
		reply := make(chan []string, 1)
		c.replies <- reply
		c.read(iotest.OneByteReader(strings.NewReader(stream)))
		if len(reply) == 0 {
			t.Fatal("no reply")
		}
		lines, err := parseReply(<-reply, c.watch.handleNotification)
		if want := append(strings.Split(shown, "\n"), "facts"); err != nil || !slices.Equal(lines, want) {
			t.Errorf("got %q, %v; want %q", lines, err, want)
		}
		if panes := c.watch.panes; len(panes) != 2 || panes["%1"] == nil || panes["%2"] == nil {
			t.Errorf("woke %v; want %%1 and %%2", panes)
		}
	})
}

// The last switch of bracketed paste counts, wherever tmux cuts the output into notifications.
func FuzzPasteMode(f *testing.F) {
	f.Add("\x1b[?2004h> ", uint8(2))
	f.Add("\x1b[?2004ha\x1b[?2004l\\033[?2004h", uint8(0))
	f.Add("\x1b[?2004h\x1b[?2004$p", uint8(200))
	f.Fuzz(func(t *testing.T, printed string, size uint8) {
		w := newWatcher()
		w.handleNotification("%output %1 ")
		for piece := range slices.Chunk([]byte(printed), int(size)+1) {
			line := []byte("%output %1 ")
			for _, b := range piece {
				if b < ' ' || b == '\\' {
					line = fmt.Appendf(line, `\%03o`, b)
				} else {
					line = append(line, b)
				}
			}
			w.handleNotification(string(line))
		}
		on, off := strings.LastIndex(printed, "\x1b[?2004h"), strings.LastIndex(printed, "\x1b[?2004l")
		if a := w.panes["%1"]; a.isPasteModeKnown != (on != off) || a.isBracketed != (on > off) {
			t.Errorf("switched %v to %v; the last on is at %d, and the last off at %d", a.isPasteModeKnown, a.isBracketed, on, off)
		}
	})
}

// A quoted word holds nothing that tmux would expand or end a command at, and reads back the same.
func FuzzQuote(f *testing.F) {
	for _, seed := range []string{"", `a"; kill-server`, "$HOME ~ \\\n", "日本\xff"} {
		f.Add(seed)
	}
	inert := regexp.MustCompile(`^"(?:[^"\\$~\x00-\x1f]|\\[0-3][0-7]{2})*"$`)
	f.Fuzz(func(t *testing.T, word string) {
		quoted := command(word)
		if back, err := strconv.Unquote(quoted); err != nil || back != word || !inert.MatchString(quoted) {
			t.Errorf("%s reads as %q, %v", quoted, back, err)
		}
	})
}
