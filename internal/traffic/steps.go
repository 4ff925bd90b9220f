package traffic

import (
	"maps"
	"slices"
	"strings"
)

// steps gathers the parts of a streamed answer by their index, since their pieces may take turns.
type steps map[int64]*step

// step is a text, a thought or a tool call: how it began, and what has come since.
type step struct {
	start                 Entry
	text, thinking, input strings.Builder
}

func (s *steps) at(index int64) *step {
	if *s == nil {
		*s = steps{}
	}
	if (*s)[index] == nil {
		(*s)[index] = &step{}
	}
	return (*s)[index]
}

func (s *step) extend(text, thinking, input string) {
	s.text.WriteString(text)
	s.thinking.WriteString(thinking)
	s.input.WriteString(input)
}

func (s *steps) addTo(answer *Entry) {
	for _, index := range slices.Sorted(maps.Keys(*s)) {
		step := (*s)[index]
		entry := step.start
		entry.Text += step.text.String()
		entry.Thinking += step.thinking.String()
		if len(entry.ToolCalls) > 0 && step.input.Len() > 0 {
			entry.ToolCalls[0].Input = step.input.String() // the start holds only an empty one
		}
		answer.merge(entry)
	}
}
