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

func (h *host) press(key console.Key) {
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
			h.settle(approve)
		}
	default:
		h.console.ClearDraft()
		if strings.TrimSpace(draft) != "" {
			h.typed = append(h.typed, draft)
		}
		h.startTyped()
	}
}

func (h *host) startTyped() {
	if len(h.typed) > 0 && h.free() && h.begin(Delivery{Text: h.typed[0]}) {
		h.typed = h.typed[1:]
	}
}

func (h *host) ask(request session.Request, answer chan<- bool) {
	h.asked++
	h.questions = append(h.questions, question{h.asked, request.Summary, answer})
	if len(h.questions) == 1 {
		h.showQuestion()
	}
}

func (h *host) showQuestion() {
	if len(h.questions) > 0 {
		h.console.Print(console.Notice, "Allow this once? "+h.questions[0].summary)
	}
}

// settle answers the question that shows.
func (h *host) settle(approve bool) {
	h.questions[0].answer <- approve
	h.console.Print(console.Dim, map[bool]string{true: "Allowed.", false: "Denied."}[approve])
	h.questions = h.questions[1:]
	h.showQuestion()
}

// withdraw drops a question whose answer is no longer wanted.
func (h *host) withdraw(answer chan<- bool) {
	switch at := slices.IndexFunc(h.questions, func(q question) bool { return q.answer == answer }); {
	case at == 0:
		h.settle(false)
	case at > 0:
		h.questions = slices.Delete(h.questions, at, at+1)
	}
}
