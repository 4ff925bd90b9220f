package pane

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

const (
	// clearPause keeps two clearings apart: agents take a quick second Ctrl-C for "exit".
	clearPause = 3500 * time.Millisecond
	maxClears  = 3
	// restoreTime is how long after an interrupt an agent may put the prompt back.
	// Later, the same text is one that a person has recalled.
	restoreTime = 10 * time.Second
)

// restored reports that the input holds again what it did at a turn's Enter. Agents
// number the pastes that they fold, and a restored one gets a new number.
func (m *machine) restored(input string) bool {
	withoutDigits := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "") }
	return m.in.seen.Draft && input != "" && withoutDigits(squeeze(m.in.seen.Input)) == withoutDigits(input)
}

// watchWithdrawn notes an interrupted prompt that is back in the input. An agent on a
// busy machine draws that well after the turn's end.
func (m *machine) watchWithdrawn() {
	switch {
	case m.in.now-m.withdrawnAt > restoreTime || !m.free():
		m.withdrawn = ""
	case m.restored(m.withdrawn):
		m.Leftover, m.withdrawn = squeeze(m.in.seen.Input), ""
	}
}

// clearLeftover empties the input if it still holds just what crux put there.
func (m *machine) clearLeftover() action {
	if m.Leftover == "" || m.in.inMode || !m.settled() || m.traits.FullScreen && !m.in.seen.Idle {
		return action{}
	}
	if m.input() != m.Leftover || m.clears == maxClears {
		m.Leftover, m.clears = "", 0
		return action{}
	}
	if m.clearSince > 0 && !m.passed(m.clearSince, clearPause) {
		return action{}
	}
	m.clears, m.clearSince = m.clears+1, m.in.now
	return m.keys(m.traits.ClearKeys)
}

// input identifies what the input holds. A line-based agent shows several pasted
// lines as no draft, so there the screen stands for them.
func (m *machine) input() string {
	if seen := m.in.seen; seen.Draft || seen.Idle || m.traits.FullScreen {
		return squeeze(seen.Input)
	}
	return fmt.Sprint(m.in.at.Sum)
}
