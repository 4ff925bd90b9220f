package pane

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"crux/pkg/types"
	"crux/plugins"
)

// awaitEnd watches a running turn.
func (m *lineMachine) awaitEnd() action {
	t, at := m.Turn, m.obs.at
	// At a prompt, the interrupt key could end the program, and so could a second one.
	if t.Stop && t.Stops == 0 && !m.obs.seen.Idle {
		return m.stopTurn(m.traits.InterruptKeys)
	}
	// Output can imitate the prompt, but then ends its line, which a prompt does not.
	imitation := t.Before.X > 0 && at.X == 0
	if at != t.Echo && !imitation && m.atPrompt() {
		return action{verb: collect}
	}
	return action{}
}

// collected ends a turn, or one line of it, given what the program printed and,
// for a person's turn, what they typed.
func (m *lineMachine) collected(typed, output string, outcome plugins.Outcome) {
	t := m.Turn
	if t.Own && !strings.HasSuffix(typed, "^C") {
		t.Prompt = typed
	}
	if t.Stops > 0 || showsInterrupt(output) && (t.Own || m.job == nil || !strings.Contains(m.job.Message.Text, "^C")) {
		outcome.Ending = types.EndInterrupted
	}
	if !t.Own && t.ByLine && !t.Cancelled {
		if outcome.Ending == types.EndAnswered && t.Line+1 < len(m.prompts()) {
			m.Parts = append(m.Parts, outcome.Reply)
			t.Line++
			m.enter(waiting)
			return
		}
		parts := append(slices.Clone(m.Parts), outcome.Reply)
		outcome.Reply = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
	}
	m.conclude(outcome, m.wall)
	if parks(outcome) && !t.Own {
		m.Parked.Parts = m.Parts
	}
}

// interruptEcho matches a terminal's echo of Ctrl-C: at the end of a line, or
// run into the program's first words about it.
var interruptEcho = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\^C$|^\^C(?: |[A-Z][a-z]|(?i:interrupt|abort|cancel))`)
})

func showsInterrupt(output string) bool {
	return strings.Contains(output, "^C") && interruptEcho().MatchString(output)
}
