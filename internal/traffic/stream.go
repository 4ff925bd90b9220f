package traffic

import (
	"maps"
	"slices"
	"strings"
)

// streamParts collects the parts of a streamed answer by their index, since their deltas may be interleaved.
type streamParts map[int64]*streamPart

// streamPart is a text, a thought or a tool call: its first event, and the deltas since.
type streamPart struct {
	start                 Entry
	text, thinking, input strings.Builder
}

// at returns the part with an index, and adds it if it is new.
func (s *streamParts) at(index int64) *streamPart {
	if *s == nil {
		*s = streamParts{}
	}
	if (*s)[index] == nil {
		(*s)[index] = &streamPart{}
	}
	return (*s)[index]
}

func (s *streamPart) extend(text, thinking, input string) {
	s.text.WriteString(text)
	s.thinking.WriteString(thinking)
	s.input.WriteString(input)
}

func (s *streamParts) addTo(answer *Entry) {
	for _, index := range slices.Sorted(maps.Keys(*s)) {
		part := (*s)[index]
		entry := part.start
		entry.Text += part.text.String()
		entry.Thinking += part.thinking.String()
		if len(entry.ToolCalls) > 0 && part.input.Len() > 0 {
			entry.ToolCalls[0].Input = part.input.String() // the first event has only an empty input
		}
		answer.merge(entry)
	}
}
