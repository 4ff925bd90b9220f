package session

import "strings"

// Reply is how a turn ended.
type Reply struct {
	// Text is the whole answer, or else ends with the note of its Cut.
	Text string
	Cut  Cut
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
	for _, cut := range []Cut{CutByTokens, CutBySteps} {
		if strings.HasSuffix(text, cut.Note()) {
			return Reply{Text: text, Cut: cut}
		}
	}
	return Reply{Text: text}
}

// Cut says why a reply is not the whole answer, or is empty. It is one of the
// constants, or a clause such as "a person stopped the answer".
type Cut string

// The cuts that have a name. The first two are ACP's words.
const (
	CutByTokens Cut = "max_tokens"
	CutBySteps  Cut = "max_turn_requests"
	// CutByRejection is no failure of the agent's, even before its first word.
	CutByRejection Cut = "the agent ended its turn at a rejected request"
)

// Reason is the clause that tells a reader why.
func (c Cut) Reason() string {
	switch c {
	case CutByTokens:
		return "the agent ran out of tokens (max_tokens)"
	case CutBySteps:
		return "the agent took too many steps (max_turn_requests)"
	}
	return string(c)
}

// Note is the last line of a reply that is cut.
func (c Cut) Note() string { return "[crux: this reply was cut, as " + c.Reason() + "]" }

// Mark adds the note to an answer, if there is a cut.
func (c Cut) Mark(answer string) string {
	switch {
	case c == "":
		return answer
	case answer == "":
		return c.Note()
	}
	return answer + "\n\n" + c.Note()
}

// Fault is a turn's error that is no model's answer: a crash, or a fault in driving
// a page. Its words may quote a log, a selector or an exception, and say nothing of
// limits or the network. The agent may have acted on the prompt, which is therefore
// never sent again unasked.
type Fault string

func (e Fault) Error() string { return string(e) }
