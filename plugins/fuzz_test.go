package plugins

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func FuzzResetTime(f *testing.F) {
	for _, wording := range wordings {
		f.Add(wording.text)
	}
	now := time.Date(2025, time.December, 30, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		reset, found := ResetTime(text, now)
		framed := "│ " + strings.ReplaceAll(text, "\n", "  │\n│ ") + " │"
		if again, ok := ResetTime(framed, now); ok != found || !again.Equal(reset) {
			t.Errorf("%v, %v; but in a frame %v, %v", reset, found, again, ok)
		}
		// The time is stored and shown as JSON.
		if _, err := reset.MarshalJSON(); err != nil {
			t.Errorf("%v cannot be stored: %v", reset, err)
		}
		if last, ok := ResetTime(text+" ... Try again in 7 minutes.", now); !ok || last.Sub(now) != 7*time.Minute {
			t.Errorf("the last time does not count: %v, %v", last, ok)
		}
	})
}

// A time that is worded as agents word it is read back, wherever a terminal wraps the line.
func FuzzResetTimeRoundTrip(f *testing.F) {
	f.Add(uint16(0), uint8(0), uint8(20))
	f.Add(uint16(3000), uint8(1), uint8(7))
	f.Add(uint16(65535), uint8(2), uint8(80))
	f.Add(uint16(59), uint8(3), uint8(11))
	f.Fuzz(func(t *testing.T, minutes uint16, form, width uint8) {
		now, wait := noon(t), time.Duration(int(minutes)+1)*time.Minute
		want := now.Add(wait)
		text := []string{
			"Limit reached, resets " + want.Format("Jan 2, 3:04pm") + " (Europe/Berlin)",
			"Try again at " + want.Format("Jan 2, 2006 3:04 PM."),
			"Your quota will reset after " + wait.String() + ".",
			"Blocked until " + want.Format(time.RFC3339),
			fmt.Sprintf("usage limit reached|%d", want.Unix()),
		}[form%5]
		if at := 10 + int(width); at < len(text) && text[at-1] != ' ' && text[at] != ' ' {
			text = text[:at] + "\n" + text[at:]
		}
		if got, ok := ResetTime(text, now); !ok || !got.Equal(want) {
			t.Errorf("%q is %v, %v; want %v", text, got, ok, want)
		}
	})
}
