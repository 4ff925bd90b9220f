package screen

import (
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
)

var (
	rule = strings.Repeat("─", 30)
	mark = NewPattern(`^(❯)(?: |$)`)
)

func parse(rows ...string) types.Screen { return types.ParseScreen(strings.Join(rows, "\n")) }

func TestFindInput(t *testing.T) {
	for name, test := range map[string]struct {
		rows []string
		// typed is "" if there is no input.
		typed string
		edged bool
	}{
		"between rules":   {[]string{"● Hi", rule, "❯ one", "", "  two", rule, "  footer"}, "one\n\ntwo", true},
		"without edges":   {[]string{"● Hi", "", "❯ one", "", "  two", "", "  footer"}, "one\n\ntwo", false},
		"in a frame":      {[]string{"╔════════╗", "║ ❯ one  ║", "║   two  ║", "╚════════╝", "  footer"}, "one\ntwo", true},
		"named edge":      {[]string{" a long name ─", "❯ one", rule}, "one", true},
		"scrolled":        {[]string{"── ↑ 3 lines ──", "  four", rule}, "four", true},
		"quoted":          {[]string{"● Like so:", "  " + rule, "  ❯ one", "  " + rule}, "", false},
		"a later entry":   {[]string{rule, "❯ one", rule, "$ "}, "", false},
		"a lower edge":    {[]string{"● Hi", "❯ one", rule}, "", false},
		"text in between": {[]string{rule, "  one", rule}, "", false},
	} {
		in, found := FindInput(Normalize(parse(test.rows...)).Lines, mark)
		if found != (test.typed != "") {
			t.Errorf("%s: found %v", name, found)
		} else if typed := (types.Screen{Lines: in.Typed(2)}).Text(); found && (typed != test.typed || (in.Edges != nil) != test.edged) {
			t.Errorf("%s: %q with %d edges", name, typed, len(in.Edges))
		}
	}
}

func TestTheCursorMovesWithWhatAFrameHolds(t *testing.T) {
	s := parse("╭──────╮", "│ ❯ a  │", "╰──────╯")
	s.Cursor = &types.Cursor{X: 5, Y: 1}
	if got := *Normalize(s).Cursor; got != (types.Cursor{X: 3, Y: 1}) || s.Cursor.X != 5 || !StartsWithBar(s.Lines[1]) {
		t.Errorf("the cursor is at %v, and the given screen is now %+v", got, s)
	}
}

func TestIsPlaceholder(t *testing.T) {
	for text, want := range map[string]bool{
		"\x1b[2mTry this":                   true,
		"\x1b[7mT\x1b[0;38;5;240mry this":   true,
		"\x1b[38;2;102;102;102mTry this":    true,
		"Try this":                          false,
		"\x1b[7mT":                          false,
		"\x1b[38;5;153m/clear":              false,
		"\x1b[38;2;255;255;255mwhite":       false,
		"/cl\x1b[2mear, and its completion": false,
	} {
		if IsPlaceholder(parse(text).Lines) != want {
			t.Errorf("Ghost(%q) = %v", text, !want)
		}
	}
}

func TestWithoutPanel(t *testing.T) {
	beside := func(left string, cells int) string { return left + strings.Repeat(" ", 30-cells) + "│❯ 1. Yes │" }
	// The second emoji is drawn wider than its characters say.
	s := WithoutPanel(parse(beside("one", 3), beside("日本 🙂", 7), beside("⚠️", 2), beside("a │ b", 5), rule+rule, "❯ draft │"))
	if want := "one\n日本 🙂\n⚠️\na │ b\n" + rule + rule + "\n❯ draft │"; s.Text() != want || s.Width != 30 {
		t.Errorf("%d cells wide:\n%s", s.Width, s.Text())
	}
	wide := strings.Repeat("x", 30)
	for name, rows := range map[string][]string{
		"a table":     slices.Repeat([]string{"  │ " + wide + " │ b │"}, 8),
		"a frame":     slices.Repeat([]string{"│ " + wide + " │"}, 8),
		"a short bar": append(slices.Repeat([]string{wide + "│ rm x"}, 3), "", ""),
		// A command could hide its ends behind such a bar.
		"not from the top": append([]string{rule + rule}, slices.Repeat([]string{wide + "│; rm x"}, 8)...),
	} {
		if s := parse(rows...); WithoutPanel(s).Text() != s.Text() {
			t.Errorf("%s was taken for a panel", name)
		}
	}
}

func TestLastMenu(t *testing.T) {
	menu, _ := LastMenu(parse(
		"❯ 1. A prompt", "", "Go on?",
		"   1. Yes    just once", "   2. Always, for", "      ❯ 1. Yes", " ❯ 3. No", "", " esc to cancel").Lines)
	var labels []string
	for _, choice := range menu.Choices {
		labels = append(labels, choice.Number+" "+choice.Label)
	}
	if !slices.Equal(labels, []string{"1 Yes", "2 Always, for", "3 No"}) || menu.Selected != 2 || menu.Row() != 3 || menu.End() != 7 {
		t.Fatalf("%+v", menu)
	}
	if keys := menu.KeysTo(menu.Index(NewPattern(`^YES$`))); !slices.Equal(keys, []string{"Up", "Up", "Enter"}) {
		t.Errorf("keys %q", keys)
	}
	for name, rows := range map[string][]string{
		"no selection":    {"  1. Go", "  2. Stop"},
		"a greyed choice": {"❯ 1. Go", "  2. \x1b[2mUsed up\x1b[0m", "  3. Stop"},
		"no such choice":  {"❯ 1. Go", "  2. Pay"},
	} {
		menu, _ := LastMenu(parse(rows...).Lines)
		if keys := menu.KeysTo(menu.Index(NewPattern(`^Stop`))); keys != nil {
			t.Errorf("%s: keys %q", name, keys)
		}
	}
}

func TestOneLine(t *testing.T) {
	for want, rows := range map[string][]string{
		"echo hello world":  {"echo hello", "world"},
		"ls ⏎ rm x":         {"ls", "rm x"},
		"echo hello ⏎ rm x": {"echo hello", "", "rm x"},
		"abcdefghijklm n":   {"abcdefghij", "klm n"},
		"echo hell world":   {"echo hell", " world"},
		"echo 日本 語":         {"echo 日本", "語"},
		"if x ⏎   then y":   {"if x", "  then y"},
	} {
		if got := OneLine(rows, 10); got != want {
			t.Errorf("OneLine(%q) = %q; want %q", rows, got, want)
		}
	}
}

func TestIsElided(t *testing.T) {
	for text, want := range map[string]bool{
		"  [… 47 lines] ^a view all": true, "... first 9 lines hidden ...": true, " ↑ 27 more lines": true,
		"Writing to a/.../notes.txt": true, "Read(/home/…/notes.txt)": true, "touch a-lo…": true,
		"go test ./...": false, "go vet ./... ./cmd": false, "git diff a...b": false,
	} {
		if IsElided(types.Line{Text: text}) != want {
			t.Errorf("Elided(%q) = %v", text, !want)
		}
	}
}
