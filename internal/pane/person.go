package pane

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// hear takes in what one of the agent's hooks reported.
func (m *machine) hear(s signal) {
	m.Hooked, m.Session = true, cmp.Or(s.Session, m.Session)
	if s.Kind == plugins.SessionStarted {
		m.meterAt = m.in.now // its context may have been cleared or compacted
		return
	}
	if t := m.Turn; t != nil && t.Ended != nil && !s.Continued {
		m.conclude(*t.Ended, t.EndedAt) // the agent is on to another turn
	}
	if s.Kind == plugins.TurnStarted {
		m.hearStart(s)
		return
	}
	if m.free() && !s.Continued {
		m.beginOwn(m.queued)
	}
	// An end with no start is a late word on a turn that the screen has ended.
	if t := m.Turn; t != nil && t.Phase == running && (t.Confirmed || t.Own) {
		t.Ended, t.EndedAt = &s.Outcome, s.time
	}
}

func (m *machine) hearStart(s signal) {
	t := m.Turn
	switch {
	case m.free():
		m.beginOwn(s.Prompt)
	case t.Confirmed:
		m.queued = s.Prompt
		return
	case t.Own:
		t.Prompt = s.Prompt
	case t.Phase == waiting || !strings.Contains(squeeze(s.Prompt), squeeze(m.senderLine())):
		m.finish(runner.Report{Result: runner.Returned}) // a person sent something else
		m.beginOwn(s.Prompt)
	case t.Phase != running:
		m.take()
	}
	m.Turn.Confirmed = true
}

// free reports that a turn which starts now is a person's.
func (m *machine) free() bool {
	return m.Turn == nil || m.Turn.Phase == interrupted || m.Turn.Phase == waiting && m.Turn.Denials > 0
}

// watchPerson notices from the screen that a person has started a turn.
func (m *machine) watchPerson() {
	seen, at := m.in.seen, m.in.at
	if !m.Started || !m.free() {
		return
	}
	switch {
	case seen.Draft && seen.Idle && (m.traits.FullScreen || m.rest == nil || m.in.history+seen.Row <= m.rest.Row):
		if m.draft == "" {
			m.draftAt = m.in.wall
		}
		m.draft = seen.Input
	case seen.WaitKeys != nil && m.Last.Ending == types.EndLimited: // the dialog of the turn that has ended
	case m.traits.FullScreen && isWorking(seen):
		if m.Hooked {
			m.draft = "" // a command, or the hook would have named the prompt
		}
		m.beginOwn(cmp.Or(m.queued, m.draft))
	case !m.traits.FullScreen && m.rest != nil && at.Width == m.rest.Width && at.Row > m.rest.Row:
		rest := *m.rest
		m.beginOwn("")
		m.Turn.Before = rest
	case seen.Idle && !seen.Draft:
		m.rest = &at
		if m.atPrompt() {
			m.queued = ""
		}
	}
}

// draftVanished reports a draft that has gone with no sign of a turn. Without
// hooks, only the transcript knows whether it was cleared, or sent and answered
// between two looks.
func (m *machine) draftVanished() bool {
	return m.traits.FullScreen && !m.Hooked && m.free() && m.draft != "" && m.in.seen.Idle && !m.in.seen.Draft
}

// traced takes the transcript's word on a vanished draft.
func (m *machine) traced(recorded *plugins.Outcome) {
	if recorded != nil {
		m.beginOwn(m.draft)
		m.conclude(*recorded, m.in.wall)
	}
	m.draft = ""
}

// beginOwn starts a person's turn, which completes an interrupted message.
func (m *machine) beginOwn(prompt string) {
	own := &turn{Own: true, Prompt: prompt, Began: m.in.wall}
	if m.draft != "" && !m.Hooked {
		own.Began = m.draftAt // the agent recorded its start before the screen showed it
	}
	if m.Turn != nil {
		own.ID, own.Attempt, own.Input = m.Turn.ID, m.Turn.Attempt, m.Turn.Input
	}
	m.Turn, m.Leftover, m.queued, m.draft = own, "", "", ""
	m.enter(running)
}

// interruptEcho matches a terminal's echo of Ctrl-C: at the end of a line, or
// run into the program's first words about it.
var interruptEcho = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\^C$|^\^C(?: |[A-Z][a-z]|(?i:interrupt|abort|cancel))`)
})

func showsInterrupt(output string) bool {
	return strings.Contains(output, "^C") && interruptEcho().MatchString(output)
}
