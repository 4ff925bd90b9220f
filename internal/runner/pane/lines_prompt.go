package pane

import (
	"slices"
	"strings"
	"unicode"

	"crux/internal/proc"
	"crux/pkg/types"
)

// A pattern sees one line, and cannot tell the prompt from a draft that ends like it, or
// from the prompt for more of a statement. These rules do, by the prompts seen before.

// mostKnown is how many different prompts are remembered.
const mostKnown = 8

// interpret corrects what the plugin has read, and notes whether a statement is open.
func (m *lineMachine) interpret(obs observation) observation {
	reading, ok := m.chooseReading(obs)
	m.reading = reading
	if !ok {
		return m.interpretBuried(obs)
	}
	m.Buried = mark{}
	if m.continues(obs, reading) {
		m.Open = reading.Prompt
	} else if !m.isTyping() {
		m.Open = ""
	}
	return obs.withPrompt(reading.Row, reading.Input)
}

// withPrompt returns the observation as that of a prompt at a row, and its input.
func (obs observation) withPrompt(row int, input string) observation {
	if !obs.seen.Idle {
		obs.seen = types.Observation{State: types.StateReady, Idle: true}
	}
	obs.seen.Row = row
	obs.seen.Input = input
	obs.seen.Draft = input != ""
	return obs
}

// isOpen reports that the program shows its prompt for more of a statement.
func (m *lineMachine) isOpen() bool {
	return m.Open != "" && m.obs.seen.Idle && m.reading.Prompt == m.Open
}

// isTyping reports that the input holds crux's own text, whose lines can look like anything.
func (m *lineMachine) isTyping() bool { return m.Turn != nil && m.Turn.Phase == pasted }

// awaitsOutput reports a message's turn, in which the program is what prints.
func (m *lineMachine) awaitsOutput() bool {
	t := m.Turn
	return t != nil && !t.Own && (t.Phase == entered || t.Phase == running)
}

// chooseReading picks the way to split the current line, if it holds a prompt.
func (m *lineMachine) chooseReading(obs observation) (types.Reading, bool) {
	var matched []types.Reading
	var lookalike types.Reading
	for _, reading := range obs.seen.Readings {
		switch {
		case !reading.Matched:
			lookalike = reading
		case reading.Row == obs.seen.Row || !m.awaitsOutput(): // else it is an echo that filled its row
			matched = append(matched, reading)
		}
	}
	if len(matched) == 0 {
		if lookalike.Prompt != "" && m.continues(obs, lookalike) {
			return lookalike, true
		}
		return m.afterOutput(obs)
	}
	whole := matched[len(matched)-1]
	shorter := matched[:len(matched)-1]
	if whole.Input != "" || m.Prompts.First == "" || m.Prompts.knows(whole.Prompt) {
		return whole, true
	}
	atRest := slices.IndexFunc(shorter, func(reading types.Reading) bool {
		return m.rest != nil && obs.history+reading.Row == m.rest.Row && squeeze(reading.Prompt) == m.rest.Text
	})
	ending := m.Prompts.ending(whole.Prompt)
	switch {
	case atRest >= 0:
		return shorter[atRest], true
	case lookalike.Prompt != "" && lookalike.Prompt == m.Open:
		return lookalike, true
	case m.isBuried() && m.Buried.Row == obs.at.Row && whole.Continues == types.No, obs.at.isReprint():
		return types.Reading{}, false // it is a draft with no prompt before it
	case isDistinct(ending), ending != "" && m.awaitsOutput() && obs.terminal.LineLimit > 0:
		return whole, true // output with no newline has run into the prompt
	case len(shorter) > m.Prompts.Depth:
		return shorter[m.Prompts.Depth], true
	case (m.free() || m.Turn.Own) && whole.Continues == types.No && !m.Prompts.resemble(whole.Prompt) && !obs.repeats(whole):
		return types.Reading{Row: whole.Row, Input: whole.Prompt}, true
	}
	return whole, true
}

// afterOutput finds a known prompt that output with no newline has pushed along its row,
// where an anchored pattern misses it.
func (m *lineMachine) afterOutput(obs observation) (types.Reading, bool) {
	if obs.seen.State != types.StateUnknown || m.isTyping() || !m.mayBeReading(obs) {
		return types.Reading{}, false
	}
	line := obs.lineAt(obs.at.Row)
	for _, prompt := range m.Prompts.Known {
		if at := strings.LastIndex(line, prompt); at > 0 && isDistinct(prompt) {
			return types.Reading{Row: obs.at.Row - obs.history, Prompt: prompt, Input: line[at+len(prompt):]}, true
		}
	}
	return types.Reading{}, false
}

// mayBeReading reports a program that the system shows as it did at its prompt.
func (m *lineMachine) mayBeReading(obs observation) bool {
	same := obs.group == m.Prompts.Group && (obs.terminal.LineLimit == 0) == m.Prompts.Raw
	return m.Prompts.First != "" && same && (obs.activity == proc.Reading || obs.activity == m.Habit)
}

// continues reports whether a reading's prompt asks for more of a statement.
func (m *lineMachine) continues(obs observation, reading types.Reading) bool {
	switch {
	case reading.Continues == types.No || m.Prompts.First == "" || m.Prompts.knows(reading.Prompt):
		return false
	case reading.Prompt == m.Open:
		// While a statement runs, the same characters could start a line of its output.
		return reading.Matched || !m.awaitsOutput() || m.Turn.Phase == entered || m.mayBeReading(obs)
	case m.isTyping() || !reading.Matched && !m.mayBeReading(obs):
		return false
	case reading.Continues == types.Yes:
		return true
	}
	// It may be another program's prompt, or follow a question.
	printed := m.awaitsOutput() && m.Turn.ByLine && obs.history+reading.Row > m.Turn.Echo.Row+1
	return obs.group == m.Prompts.Group && !printed
}

// learnPrompt remembers an ordinary prompt at which the program waits.
func (m *lineMachine) learnPrompt() {
	obs, prompts := m.obs, &m.Prompts
	pasting := m.Turn != nil && (m.Turn.Phase == pasted || m.Turn.Phase == entered && obs.at.Row == m.Turn.Echo.Row)
	if !m.Started || pasting || m.isOpen() || !obs.seen.Idle || m.reading.Prompt == "" || !m.awaitsInput() {
		return
	}
	m.Abandoned = false
	if obs.seen.Draft {
		return
	}
	if obs.activity == proc.Reading || m.Habit == "" || m.Habit == proc.Working || m.awaitsOutput() {
		m.Habit = obs.activity
	}
	if !m.reading.Matched {
		return
	}
	if prompts.First == "" || prompts.Group != obs.group {
		prompts.First = m.reading.Prompt
		prompts.Group = obs.group
		prompts.Raw = obs.terminal.LineLimit == 0
		prompts.Known = nil
		prompts.Depth = -1
		for _, reading := range obs.seen.Readings {
			if reading.Matched && reading.Row == obs.seen.Row {
				prompts.Depth++
			}
		}
	}
	if !slices.ContainsFunc(prompts.Known, sameShapeAs(m.reading.Prompt)) {
		prompts.Known = append(prompts.Known, m.reading.Prompt)
	}
	if len(prompts.Known) > mostKnown {
		prompts.Known = slices.Delete(prompts.Known, 1, 2) // the first stays
	}
}

// closingPrompt returns the prompt, squeezed, that the turn's last output may have run into.
func (m *lineMachine) closingPrompt() string {
	prompt := m.reading.Prompt
	before := m.Turn.Before.Text
	switch {
	case prompt == "":
		return before
	case !m.reading.Matched || m.isOpen() || sameShapeAs(m.Prompts.First)(prompt):
		return squeeze(prompt)
	case before != "" && !m.continuesStatement() && strings.HasSuffix(squeeze(prompt), before):
		return before
	}
	return squeeze(m.Prompts.ending(prompt))
}

// knows reports a prompt that has shown before, give or take its numbers.
func (h promptHistory) knows(prompt string) bool {
	return slices.ContainsFunc(h.Known, sameShapeAs(prompt))
}

// ending returns the first known prompt with which a line ends, or "".
func (h promptHistory) ending(line string) string {
	for _, prompt := range h.Known {
		if strings.HasSuffix(shape(line), shape(prompt)) {
			return prompt
		}
	}
	return ""
}

// resemble reports a line that could be a known prompt in another folder or on another
// host: it starts as one does, or has as many words.
func (h promptHistory) resemble(line string) bool {
	return slices.ContainsFunc(h.Known, func(prompt string) bool {
		const start = 3
		return len(strings.Fields(line)) == len(strings.Fields(prompt)) ||
			len(prompt) > start && strings.HasPrefix(line, prompt[:start])
	})
}

// repeats reports a prompt that the row above shows too, as after a bare Enter.
func (obs observation) repeats(reading types.Reading) bool {
	return reading.Row > 0 && sameShapeAs(reading.Prompt)(obs.lines[reading.Row-1].Text)
}

// isDistinct reports a prompt that other text is unlikely to hold by chance.
func isDistinct(prompt string) bool { return len(squeeze(prompt)) >= 3 }

func sameShapeAs(prompt string) func(string) bool {
	want := shape(prompt)
	return func(other string) bool { return shape(other) == want }
}

// shape drops a prompt's digits, since prompts count turns and tell the time.
func shape(prompt string) string {
	return strings.TrimRight(strings.Join(strings.FieldsFunc(prompt, unicode.IsDigit), ""), " ")
}
