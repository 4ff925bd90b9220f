package host

import (
	"slices"
	"strings"

	"crux/internal/connector/console"
	"crux/internal/connector/session"
)

// question is a permission request that waits for an answer. Only the oldest is shown.
type question struct {
	number  int
	summary string
	answer  chan<- bool
}

func (h *host) handleKey(key console.Key) {
	switch {
	case key == console.Quit && h.dir == nil:
		h.quit(errQuit)
	case key == console.Stop && h.turn != nil:
		h.turn.cancel()
	case key == console.Stop:
		h.console.ClearDraft()
	case key == console.Submit && len(h.questions) > 0:
		h.submitAnswer()
	case key == console.Submit:
		h.submitPrompt()
	}
}

// submitAnswer ignores any draft but yes or no, so that someone who was typing a prompt approves nothing.
func (h *host) submitAnswer() {
	switch strings.ToLower(strings.TrimSpace(h.console.Draft())) {
	case "y", "yes":
		h.console.ClearDraft()
		h.answerQuestion(true)
	case "n", "no":
		h.console.ClearDraft()
		h.answerQuestion(false)
	}
}

func (h *host) submitPrompt() {
	draft := h.console.Draft()
	h.console.ClearDraft()
	if strings.TrimSpace(draft) != "" {
		h.queued = append(h.queued, draft)
	}
	h.startQueued()
}

// startQueued starts a turn for the person's oldest prompt, if the agent is free.
func (h *host) startQueued() {
	if len(h.queued) == 0 || !h.isFree() {
		return
	}
	if h.startTurn(Delivery{Text: h.queued[0]}) {
		h.queued = h.queued[1:]
	}
}

func (h *host) addQuestion(request session.PermissionRequest, answer chan<- bool) {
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

// answerQuestion answers the question that is shown, and shows the next.
func (h *host) answerQuestion(approve bool) {
	h.questions[0].answer <- approve
	if approve {
		h.console.Print(console.Dim, "Allowed.")
	} else {
		h.console.Print(console.Dim, "Denied.")
	}
	h.questions = h.questions[1:]
	h.showQuestion()
}

// withdrawQuestion drops a question whose answer is no longer wanted.
func (h *host) withdrawQuestion(answer chan<- bool) {
	at := slices.IndexFunc(h.questions, func(q question) bool { return q.answer == answer })
	switch {
	case at == 0:
		h.answerQuestion(false)
	case at > 0:
		h.questions = slices.Delete(h.questions, at, at+1)
	}
}
