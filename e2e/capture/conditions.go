package main

import (
	"fmt"
	"strings"
)

// A condition returns nil if a screen is the one that a scene waits for, and otherwise what is
// missing. No condition uses the adapter, since the fixtures are there to test it.
type condition func(*pane, snapshot) error

// shows holds when the text is on the screen, however it is wrapped, and in any letter case.
func shows(text string) condition {
	squeeze := func(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), "")) }
	return func(_ *pane, s snapshot) error {
		if !strings.Contains(squeeze(s.screen().Text()), squeeze(text)) {
			return fmt.Errorf("%q is not showing", text)
		}
		return nil
	}
}

func hides(text string) condition {
	return func(p *pane, s snapshot) error {
		if shows(text)(p, s) == nil {
			return fmt.Errorf("%q is still showing", text)
		}
		return nil
	}
}

func either(first, second condition) condition {
	return func(p *pane, s snapshot) error {
		if first(p, s) == nil {
			return nil
		}
		return second(p, s)
	}
}

func cursorAt(column int) condition {
	return func(_ *pane, s snapshot) error {
		if s.Cursor.X != column {
			return fmt.Errorf("the cursor is in column %d, not %d", s.Cursor.X, column)
		}
		return nil
	}
}
