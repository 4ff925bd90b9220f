package screen

import (
	"strings"
	"testing"

	"crux/pkg/types"
)

// A pane can show anything, and each helper gets what the others have made of it.
func FuzzHelpers(f *testing.F) {
	f.Add("╭───╮\n│ ❯ \x1b[2m1. a │\n╰───╯")
	f.Add(strings.Repeat(strings.Repeat("語", 15)+"│x\n", 5) + rule + "\n❯\n" + rule)
	f.Fuzz(func(t *testing.T, capture string) {
		given := types.ParseScreen(capture)
		text := given.Text()
		s := Normalize(given)
		lines := Crop(s.Lines, 20)
		if in, found := FindInput(s.Lines, mark); found {
			lines = append(lines, in.Typed(2)...)
		}
		if menu, found := LastMenu(s.Lines); found && (menu.Row() >= menu.End() || menu.End() > len(s.Lines)) {
			t.Errorf("a menu from row %d to %d", menu.Row(), menu.End())
		}
		for _, line := range append(lines, s.Lines...) {
			var joined strings.Builder
			for _, span := range line.Spans {
				joined.WriteString(span.Text)
			}
			if joined.String() != line.Text {
				t.Errorf("the spans of %q make %q", line.Text, joined.String())
			}
		}
		if len(s.Lines) != len(given.Lines) || given.Text() != text {
			t.Errorf("rows were lost, or the given screen was changed")
		}
	})
}
