package host

import (
	"slices"
	"strings"

	"crux/internal/connector/console"
	"crux/internal/connector/session"
)

// question is a request that waits for an answer. Only the first is shown.
type question struct {
	number  int
	summary string
	answer  chan<- bool
}

func (h *host) handleKey(key console.Key) {
	draft := h.console.Draft()
	switch {
	case key == console.Quit && h.dir == nil:
		h.quit(errQuit)
	case key == console.Stop && h.turn != nil:
		h.turn.cancel()
	case key == console.Stop:
		h.console.ClearDraft()
	case key != console.Submit:
	case len(h.questions) > 0:
		// A whole word and Enter, so that someone who was typing a prompt approves nothing.
		if approve, known := map[string]bool{"y": true, "yes": true, "n": false, "no": false}[strings.ToLower(strings.TrimSpace(draft))]; known {
			h.console.ClearDraft()
			h.answerQuestion(approve)
		}
	default:
		h.console.ClearDraft()
		if strings.TrimSpace(draft) != "" {
			h.queued = append(h.queued, draft)
		}
		h.startQueued()
	}
}

func (h *host) startQueued() {
	if len(h.queued) > 0 && h.isFree() && h.startTurn(Delivery{Text: h.queued[0]}) {
		h.queued = h.queued[1:]
	}
}

func (h *host) addQuestion(request session.Request, answer chan<- bool) {
	h.questionCount++
	h.questions = append(h.questions, question{h.questionCount, request.Summary, answer})
	if len(h.questions) == 1 {
		h.showQuestion()
	}
}

func (h *host) showQuestion() {
	if len(h.questions) > 0 {
		h.console.Print(console.Notice, "Allow this once? "+h.questions[0].summary)
	}
}

// answerQuestion answers the question that shows.
func (h *host) answerQuestion(approve bool) {
	h.questions[0].answer <- approve
	h.console.Print(console.Dim, map[bool]string{true: "Allowed.", false: "Denied."}[approve])
	h.questions = h.questions[1:]
	h.showQuestion()
}

// withdrawQuestion drops a question whose answer is no longer wanted.
func (h *host) withdrawQuestion(answer chan<- bool) {
	switch at := slices.IndexFunc(h.questions, func(q question) bool { return q.answer == answer }); {
	case at == 0:
		h.answerQuestion(false)
	case at > 0:
		h.questions = slices.Delete(h.questions, at, at+1)
	}
}
