package types

// Cut says why a reply is not the whole answer, or is empty. It is one of the
// constants, or a clause such as "a person stopped the answer".
type Cut string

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

// The cuts that have a name. The first two are ACP's words.
const (
	CutByTokens Cut = "max_tokens"
	CutBySteps  Cut = "max_turn_requests"
	// CutByRejection is no failure of the agent's, even before its first word.
	CutByRejection Cut = "the agent ended its turn at a rejected request"
)
