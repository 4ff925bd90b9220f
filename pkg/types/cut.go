package types

// Cut is the reason why a reply ended early, or "" if it did not. It is one of the
// constants, or a clause such as "a person stopped the answer".
type Cut string

// Reason returns the cut as a clause for a person to read.
func (c Cut) Reason() string {
	switch c {
	case CutByTokens:
		return "the agent ran out of tokens (max_tokens)"
	case CutBySteps:
		return "the agent took too many steps (max_turn_requests)"
	}
	return string(c)
}

// Note returns the line that is appended to a reply that was cut.
func (c Cut) Note() string { return "[crux: this reply was cut, as " + c.Reason() + "]" }

// Mark appends the note to an answer, if there is a cut.
func (c Cut) Mark(answer string) string {
	switch {
	case c == "":
		return answer
	case answer == "":
		return c.Note()
	}
	return answer + "\n\n" + c.Note()
}

// The cuts that have a name. The first two are stop reasons of ACP.
const (
	CutByTokens Cut = "max_tokens"
	CutBySteps  Cut = "max_turn_requests"
	// CutByRejection does not count as a failed turn, even if the reply is empty.
	CutByRejection Cut = "the agent ended its turn at a rejected request"
)
