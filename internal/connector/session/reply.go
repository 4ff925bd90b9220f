package session

import (
	"strings"

	"crux/pkg/types"
)

// Reply is how a turn ended.
type Reply struct {
	// Text is the whole answer, or else ends with the note of its Cut.
	Text string
	Cut  types.Cut
	// Conversation names the agent's conversation, if a later session can resume it.
	// It is set even when the turn failed.
	Conversation string
}

// Answer is Text without crux's note.
func (r Reply) Answer() string {
	if r.Cut == "" {
		return r.Text
	}
	return strings.TrimSuffix(strings.TrimSuffix(r.Text, r.Cut.Note()), "\n\n")
}

// ReplyOf reads the cut that ACP has a word for back from a reply's text.
func ReplyOf(text string) Reply {
	for _, cut := range []types.Cut{types.CutByTokens, types.CutBySteps} {
		if strings.HasSuffix(text, cut.Note()) {
			return Reply{Text: text, Cut: cut}
		}
	}
	return Reply{Text: text}
}

// Fault is a turn's error that is no model's answer: a crash, or a fault in driving
// a page. Its words may quote a log, a selector or an exception, and say nothing of
// limits or the network. The agent may have acted on the prompt, which is therefore
// never sent again unasked.
type Fault string

func (e Fault) Error() string { return string(e) }
