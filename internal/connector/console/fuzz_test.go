package console

import (
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
)

// Keys do the same in whatever pieces they come, and leave no control character in the text.
func FuzzInput(f *testing.F) {
	f.Add("ab\x1b[D日本\x7f\x17\r\x04", uint8(0))
	f.Add("\x1b[200~a\r\n\x03\x1b[2J\x1b[201~\x1b\r\x1b\x1bOH\x0b", uint8(3))
	f.Fuzz(func(t *testing.T, typed string, size uint8) {
		whole := newInput()
		pieced := newInput()
		var want, got []Key
		whole.feed([]byte(typed), func(key Key) { want = append(want, key) })
		for rest := typed; rest != ""; {
			n := min(int(size)+1, len(rest))
			for n < len(rest) && rest[n-1] == '\x1b' { // alone, it is the Escape key
				n++
			}
			pieced.feed([]byte(rest[:n]), func(key Key) { got = append(got, key) })
			rest = rest[n:]
		}
		text := whole.String()
		wholeBefore, _ := whole.Around(len(text))
		piecedBefore, _ := pieced.Around(len(text))
		if !slices.Equal(got, want) || pieced.String() != text || piecedBefore != wholeBefore {
			t.Errorf("in pieces %v and %q; at once %v and %q", got, pieced.String(), want, text)
		}
		if before, after := whole.view(20); text != types.StripControls(text) || strings.ContainsAny(before+after, "\n\t") {
			t.Errorf("%q shows as %q and %q", text, before, after)
		}
	})
}
