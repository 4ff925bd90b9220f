package rules

import (
	"slices"
	"strings"

	"crux/pkg/types"
)

// A plugin's pattern sees one line. It cannot tell the prompt from a draft that ends like
// it, or from a continuation prompt. The rules in this file can, by the prompts seen before.

// maxKnownPrompts is how many different prompts are remembered.
const maxKnownPrompts = 8

// interpret corrects what the plugin has read, and records whether a statement is open.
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

// withPrompt returns a copy of the observation that shows a prompt at a row, with the given input.
func (obs Observation) withPrompt(row int, input string) Observation {
	if !obs.Seen.Idle {
		obs.Seen = types.Observation{State: types.StateReady, Idle: true}
	}
	obs.Seen.Row = row
	obs.Seen.Input = input
	obs.Seen.Draft = input != ""
	return obs
}

// isStatementOpen reports whether the program shows its continuation prompt.
func (m *LineMachine) isStatementOpen() bool {
	return m.ContinuationPrompt != "" && m.obs.Seen.Idle && m.reading.Prompt == m.ContinuationPrompt
}

// hasPasted reports whether the input holds crux's text, whose lines can look like anything.
func (m *LineMachine) hasPasted() bool { return m.isInPhase(phasePasted) }

// awaitsOutput reports whether a message's line has been submitted, so that new text is the program's output.
func (m *LineMachine) awaitsOutput() bool { return m.IsLineSubmitted() && !m.Turn.IsByPerson }

// chooseReading picks how to split the current line into a prompt and an input. It returns false if the line has no prompt.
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
	idleIndex := slices.IndexFunc(shorter, func(reading types.Reading) bool {
		idle := m.idlePrompt
		return idle != nil && obs.history+reading.Row == idle.Row && stripSpace(reading.Prompt) == idle.Text
	})
	ending := m.Prompts.suffixOf(whole.Prompt)
	mayBeDraft := (m.isFree() || m.Turn.IsByPerson) && whole.Continues == types.No
	switch {
	case idleIndex >= 0:
		return shorter[idleIndex], true
	case lookalike.Prompt != "" && lookalike.Prompt == m.ContinuationPrompt:
		return lookalike, true
	case m.isPromptHidden() && m.HiddenPromptAt.Row == obs.cursor.Row && whole.Continues == types.No, obs.cursor.isReprint():
		return types.Reading{}, false // it is a draft with no prompt before it
	case isDistinct(ending), ending != "" && m.awaitsOutput() && obs.Terminal.LineLimit > 0:
		return whole, true // output with no newline has run into the prompt
	case len(shorter) > m.Prompts.Depth:
		return shorter[m.Prompts.Depth], true
	case mayBeDraft && !m.Prompts.resembles(whole.Prompt) && !obs.repeatsRowAbove(whole):
		return types.Reading{Row: whole.Row, Input: whole.Prompt}, true
	}
	return whole, true
}

// findPromptAfterOutput finds a known prompt that follows output with no newline on
// the same row, where an anchored pattern misses it.
func (m *LineMachine) findPromptAfterOutput(obs Observation) (types.Reading, bool) {
	if obs.Seen.State != types.StateUnknown || m.hasPasted() || !m.mayBeReading(obs) {
		return types.Reading{}, false
	}
	line := obs.lineAt(obs.cursor.Row)
	for _, prompt := range m.Prompts.Known {
		at := strings.LastIndex(line, prompt)
		if at > 0 && isDistinct(prompt) {
			return types.Reading{Row: obs.cursor.Row - obs.history, Prompt: prompt, Input: line[at+len(prompt):]}, true
		}
	}
	return types.Reading{}, false
}

// mayBeReading reports whether the system describes the program as it did at its prompt.
func (m *LineMachine) mayBeReading(obs Observation) bool {
	same := obs.Group == m.Prompts.Group && (obs.Terminal.LineLimit == 0) == m.Prompts.IsRaw
	return m.Prompts.First != "" && same && (obs.Activity == Reading || obs.Activity == m.IdleActivity)
}

// isContinuation reports whether a reading's prompt asks for the rest of a statement.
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
	obs := m.obs
	prompts := &m.Prompts
	isOnPaste := m.hasPasted() || m.isInPhase(phaseEntered) && obs.cursor.Row == m.Turn.AtEnter.Row
	if !m.HasStarted || isOnPaste || m.isStatementOpen() || !obs.Seen.Idle || m.reading.Prompt == "" || !m.awaitsInput() {
		return
	}
	m.IsStatementAbandoned = false
	if obs.Seen.Draft {
		return
	}
	if obs.Activity == Reading || m.IdleActivity == "" || m.IdleActivity == Working || m.awaitsOutput() {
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

// closingPrompt returns the prompt that may directly follow the turn's last output, without white space.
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

// knows reports whether a prompt has shown before, ignoring its digits.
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

// resembles reports whether a line could be a known prompt in another folder or on another
// host: it starts like one, or has as many words.
func (h promptHistory) resembles(line string) bool {
	return slices.ContainsFunc(h.Known, func(prompt string) bool {
		const start = 3
		return len(strings.Fields(line)) == len(strings.Fields(prompt)) ||
			len(prompt) > start && strings.HasPrefix(line, prompt[:start])
	})
}

// repeatsRowAbove reports whether the row above shows the same prompt, as after a bare Enter.
func (obs Observation) repeatsRowAbove(reading types.Reading) bool {
	return reading.Row > 0 && sameShapeAs(reading.Prompt)(obs.lines[reading.Row-1].Text)
}

// isDistinct reports whether a prompt is long enough that other text is unlikely to contain it by chance.
func isDistinct(prompt string) bool { return len(stripSpace(prompt)) >= 3 }

func sameShapeAs(prompt string) func(string) bool {
	want := shape(prompt)
	return func(other string) bool { return shape(other) == want }
}

// shape returns a prompt without its digits, since prompts count turns and show the time.
func shape(prompt string) string {
	return strings.TrimRight(withoutDigits(prompt), " ")
}
