package session

import (
	"strings"

	"crux/pkg/types"
)

// Reply is the result of a turn.
type Reply struct {
	// Text is the agent's answer. If Cut is set, the answer is incomplete and Text ends with a note that says
	// why.
	Text string
	Cut  types.Cut
	// Conversation is the id of the agent's conversation, if a later session can resume it. It is set even if
	// the turn failed.
	Conversation string
}

// Answer returns Text without the note about Cut.
func (r Reply) Answer() string {
	if r.Cut == "" {
		return r.Text
	}
	return strings.TrimSuffix(strings.TrimSuffix(r.Text, r.Cut.Note()), "\n\n")
}

// ParseReply rebuilds a Reply from its text. It recognizes the notes of the two cuts for which ACP has a stop
// reason.
func ParseReply(text string) Reply {
	for _, cut := range []types.Cut{types.CutByTokens, types.CutBySteps} {
		if strings.HasSuffix(text, cut.Note()) {
			return Reply{Text: text, Cut: cut}
		}
	}
	return Reply{Text: text}
}

// NoRetryError is a turn's error that did not come from the model, such as a crash or a failure in driving a
// page. Its text may quote a log, a selector or an exception, so it must not be searched for signs of a rate
// limit or a network error. The agent may have acted on the prompt, so crux never sends it again by itself.
type NoRetryError string

func (e NoRetryError) Error() string { return string(e) }
