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

// maxKnownPrompts is how many different prompts are remembered.
const maxKnownPrompts = 8

// interpret corrects what the plugin has read, and notes whether a statement is open.
func (m *LineMachine) interpret(obs Observation) Observation {
	reading, ok := m.chooseReading(obs)
	m.reading = reading
	if !ok {
		return m.interpretHiddenPrompt(obs)
	}
	m.HiddenPromptAt = position{}
	if m.isContinuation(obs, reading) {
		m.ContinuationPrompt = reading.Prompt
	} else if !m.hasPasted() {
		m.ContinuationPrompt = ""
	}
	return obs.withPrompt(reading.Row, reading.Input)
}

// withPrompt returns the observation as that of a prompt at a row, and its input.
func (obs Observation) withPrompt(row int, input string) Observation {
	if !obs.Seen.Idle {
		obs.Seen = types.Observation{State: types.StateReady, Idle: true}
	}
	obs.Seen.Row = row
	obs.Seen.Input = input
	obs.Seen.Draft = input != ""
	return obs
}

// isStatementOpen reports that the program shows its prompt for more of a statement.
func (m *LineMachine) isStatementOpen() bool {
	return m.ContinuationPrompt != "" && m.obs.Seen.Idle && m.reading.Prompt == m.ContinuationPrompt
}

// hasPasted reports that the input holds crux's own text, whose lines can look like anything.
func (m *LineMachine) hasPasted() bool { return m.Turn != nil && m.Turn.Phase == phasePasted }

// awaitsOutput reports a message's turn, in which the program is what prints.
func (m *LineMachine) awaitsOutput() bool {
	t := m.Turn
	return t != nil && !t.IsByPerson && (t.Phase == phaseEntered || t.Phase == phaseRunning)
}

// chooseReading picks the way to split the current line, if it holds a prompt.
func (m *LineMachine) chooseReading(obs Observation) (types.Reading, bool) {
	var matched []types.Reading
	var lookalike types.Reading
	for _, reading := range obs.Seen.Readings {
		switch {
		case !reading.Matched:
			lookalike = reading
		case reading.Row == obs.Seen.Row || !m.awaitsOutput(): // else it is an echo that filled its row
			matched = append(matched, reading)
		}
	}
	if len(matched) == 0 {
		if lookalike.Prompt != "" && m.isContinuation(obs, lookalike) {
			return lookalike, true
		}
		return m.findPromptAfterOutput(obs)
	}
	whole := matched[len(matched)-1]
	shorter := matched[:len(matched)-1]
	if whole.Input != "" || m.Prompts.First == "" || m.Prompts.knows(whole.Prompt) {
		return whole, true
	}
	atRest := slices.IndexFunc(shorter, func(reading types.Reading) bool {
		return m.idlePrompt != nil && obs.history+reading.Row == m.idlePrompt.Row && stripSpace(reading.Prompt) == m.idlePrompt.Text
	})
	ending := m.Prompts.suffixOf(whole.Prompt)
	switch {
	case atRest >= 0:
		return shorter[atRest], true
	case lookalike.Prompt != "" && lookalike.Prompt == m.ContinuationPrompt:
		return lookalike, true
	case m.isPromptHidden() && m.HiddenPromptAt.Row == obs.cursor.Row && whole.Continues == types.No, obs.cursor.isReprint():
		return types.Reading{}, false // it is a draft with no prompt before it
	case isDistinct(ending), ending != "" && m.awaitsOutput() && obs.Terminal.LineLimit > 0:
		return whole, true // output with no newline has run into the prompt
	case len(shorter) > m.Prompts.Depth:
		return shorter[m.Prompts.Depth], true
	case (m.isFree() || m.Turn.IsByPerson) && whole.Continues == types.No && !m.Prompts.resembles(whole.Prompt) && !obs.repeatsRowAbove(whole):
		return types.Reading{Row: whole.Row, Input: whole.Prompt}, true
	}
	return whole, true
}

// findPromptAfterOutput finds a known prompt that output with no newline has pushed along its row,
// where an anchored pattern misses it.
func (m *LineMachine) findPromptAfterOutput(obs Observation) (types.Reading, bool) {
	if obs.Seen.State != types.StateUnknown || m.hasPasted() || !m.mayBeReading(obs) {
		return types.Reading{}, false
	}
	line := obs.lineAt(obs.cursor.Row)
	for _, prompt := range m.Prompts.Known {
		if at := strings.LastIndex(line, prompt); at > 0 && isDistinct(prompt) {
			return types.Reading{Row: obs.cursor.Row - obs.history, Prompt: prompt, Input: line[at+len(prompt):]}, true
		}
	}
	return types.Reading{}, false
}

// mayBeReading reports a program that the system shows as it did at its prompt.
func (m *LineMachine) mayBeReading(obs Observation) bool {
	same := obs.Group == m.Prompts.Group && (obs.Terminal.LineLimit == 0) == m.Prompts.IsRaw
	return m.Prompts.First != "" && same && (obs.Activity == proc.Reading || obs.Activity == m.IdleActivity)
}

// isContinuation reports whether a reading's prompt asks for more of a statement.
func (m *LineMachine) isContinuation(obs Observation, reading types.Reading) bool {
	switch {
	case reading.Continues == types.No || m.Prompts.First == "" || m.Prompts.knows(reading.Prompt):
		return false
	case reading.Prompt == m.ContinuationPrompt:
		// While a statement runs, the same characters could start a line of its output.
		return reading.Matched || !m.awaitsOutput() || m.Turn.Phase == phaseEntered || m.mayBeReading(obs)
	case m.hasPasted() || !reading.Matched && !m.mayBeReading(obs):
		return false
	case reading.Continues == types.Yes:
		return true
	}
	// It may be another program's prompt, or follow a question.
	printed := m.awaitsOutput() && m.Turn.IsByLine && obs.history+reading.Row > m.Turn.AtEnter.Row+1
	return obs.Group == m.Prompts.Group && !printed
}

// learnPrompt remembers an ordinary prompt at which the program waits.
func (m *LineMachine) learnPrompt() {
	obs, prompts := m.obs, &m.Prompts
	pasting := m.Turn != nil && (m.Turn.Phase == phasePasted || m.Turn.Phase == phaseEntered && obs.cursor.Row == m.Turn.AtEnter.Row)
	if !m.HasStarted || pasting || m.isStatementOpen() || !obs.Seen.Idle || m.reading.Prompt == "" || !m.awaitsInput() {
		return
	}
	m.IsStatementAbandoned = false
	if obs.Seen.Draft {
		return
	}
	if obs.Activity == proc.Reading || m.IdleActivity == "" || m.IdleActivity == proc.Working || m.awaitsOutput() {
		m.IdleActivity = obs.Activity
	}
	if !m.reading.Matched {
		return
	}
	if prompts.First == "" || prompts.Group != obs.Group {
		prompts.First = m.reading.Prompt
		prompts.Group = obs.Group
		prompts.IsRaw = obs.Terminal.LineLimit == 0
		prompts.Known = nil
		prompts.Depth = -1
		for _, reading := range obs.Seen.Readings {
			if reading.Matched && reading.Row == obs.Seen.Row {
				prompts.Depth++
			}
		}
	}
	if !slices.ContainsFunc(prompts.Known, sameShapeAs(m.reading.Prompt)) {
		prompts.Known = append(prompts.Known, m.reading.Prompt)
	}
	if len(prompts.Known) > maxKnownPrompts {
		prompts.Known = slices.Delete(prompts.Known, 1, 2) // the first stays
	}
}

// closingPrompt returns the prompt, squeezed, that the turn's last output may have run into.
func (m *LineMachine) closingPrompt() string {
	prompt := m.reading.Prompt
	before := m.Turn.BeforePaste.Text
	switch {
	case prompt == "":
		return before
	case !m.reading.Matched || m.isStatementOpen() || sameShapeAs(m.Prompts.First)(prompt):
		return stripSpace(prompt)
	case before != "" && !m.continuesStatement() && strings.HasSuffix(stripSpace(prompt), before):
		return before
	}
	return stripSpace(m.Prompts.suffixOf(prompt))
}

// knows reports a prompt that has shown before, give or take its numbers.
func (h promptHistory) knows(prompt string) bool {
	return slices.ContainsFunc(h.Known, sameShapeAs(prompt))
}

// suffixOf returns the first known prompt with which a line ends, or "".
func (h promptHistory) suffixOf(line string) string {
	for _, prompt := range h.Known {
		if strings.HasSuffix(shape(line), shape(prompt)) {
			return prompt
		}
	}
	return ""
}

// resembles reports a line that could be a known prompt in another folder or on another
// host: it starts as one does, or has as many words.
func (h promptHistory) resembles(line string) bool {
	return slices.ContainsFunc(h.Known, func(prompt string) bool {
		const start = 3
		return len(strings.Fields(line)) == len(strings.Fields(prompt)) ||
			len(prompt) > start && strings.HasPrefix(line, prompt[:start])
	})
}

// repeatsRowAbove reports a prompt that the row above shows too, as after a bare Enter.
func (obs Observation) repeatsRowAbove(reading types.Reading) bool {
	return reading.Row > 0 && sameShapeAs(reading.Prompt)(obs.lines[reading.Row-1].Text)
}

// isDistinct reports a prompt that other text is unlikely to hold by chance.
func isDistinct(prompt string) bool { return len(stripSpace(prompt)) >= 3 }

func sameShapeAs(prompt string) func(string) bool {
	want := shape(prompt)
	return func(other string) bool { return shape(other) == want }
}

// shape drops a prompt's digits, since prompts count turns and tell the time.
func shape(prompt string) string {
	return strings.TrimRight(strings.Join(strings.FieldsFunc(prompt, unicode.IsDigit), ""), " ")
}
