package host

import (
	"context"
	"strings"

	"crux/internal/connector/console"
	"crux/internal/connector/session"
	"crux/pkg/types"
	"crux/plugins"
)

// What the terminal shows of a prompt and of a turn, in bytes. The agent and the
// sender get all of it.
const (
	shownPrompt = 4 << 10
	shownTurn   = 256 << 10
)

// turn is the prompt that the agent is working on.
type turn struct {
	Delivery
	// briefable is false for text that must reach the agent alone.
	briefable bool
	ctx       context.Context
	cancel    context.CancelFunc
	// shown counts the bytes shown, and streamed says that some were the reply's.
	shown    int
	streamed bool
}

func (h *host) free() bool { return h.session != nil && h.turn == nil && h.waiting == "" }

// begin reports whether it has started a turn. A message whose start cannot be
// recorded is refused, as it might otherwise be given twice.
func (h *host) begin(delivery Delivery) bool {
	// A session that died at rest is replaced first. If the next is dead too, its turn says why.
	if !h.replaced && h.session.Gone() {
		h.replaced = true
		h.open()
		return false
	}
	began := Began{Turn: h.turns + 1, Key: delivery.Key}
	if delivery.Key == "" {
		began.Prompt = delivery.Text
		h.tell(Entry{Began: &began})
	} else if !h.tellDurably(Entry{Began: &began}) {
		return false
	}
	h.turns++
	h.turn = &turn{Delivery: delivery, briefable: delivery.Sender != "" || delivery.Key == "" && !strings.HasPrefix(delivery.Text, "/")}
	h.turn.ctx, h.turn.cancel = context.WithCancel(h.ctx)
	h.console.Print(console.Dim, "\n"+delivery.Sender)
	h.console.Print(console.Bold, "> "+excerpt(delivery.Text, shownPrompt))
	h.console.Print(console.Plain, "")
	h.prompt()
	return true
}

func (h *host) prompt() {
	t, current := h.turn, h.session
	text := t.Text
	if t.briefable && !h.briefed && h.Brief != "" {
		text = "<crux-briefing>\n" + h.Brief + "\n</crux-briefing>\n" + text
	}
	if t.Sender != "" {
		text = t.Sender + "\n" + text
	}
	go func() {
		reply, err := current.Prompt(t.ctx, text)
		h.post(func() { h.end(reply, err) })
	}()
}

func (h *host) end(reply session.Reply, err error) {
	if h.ctx.Err() != nil {
		return // the host is being ended, which its runner must not take for an interrupt
	}
	t := h.turn
	// Nobody knows whether the agent kept a prompt that failed.
	outcome := plugins.Outcome{Ending: types.EndAnswered, Reply: reply.Text, Forgotten: true}
	switch {
	case err == nil:
		h.briefed = h.briefed || t.briefable
		if !t.streamed {
			h.console.Print(console.Plain, excerpt(reply.Answer(), shownTurn))
		}
		if reply.Cut != "" {
			h.console.Print(console.Notice, reply.Cut.Note())
		}
	case t.ctx.Err() != nil:
		outcome.Ending = types.EndInterrupted
		h.console.Print(console.Notice, "Interrupted.")
		// The next turn completes the message, so it must be one that the person means for that.
		if len(h.typed) > 0 {
			h.console.PutBack(strings.Join(h.typed, "\n"))
			h.typed = nil
		}
	default:
		outcome.Ending, outcome.Error = endingOf(err), err.Error()
		h.console.Print(console.Failure, excerpt(outcome.Error, shownPrompt))
	}
	t.cancel()
	h.remember(reply.Conversation)
	h.turn = nil
	h.waiting = ""
	h.replaced = false
	for len(h.questions) > 0 {
		h.withdraw(h.questions[0].answer)
	}
	if h.session.Gone() {
		h.open()
	}
	h.tellEnd(outcome)
}

func (h *host) show(update session.Update) {
	if update.Kind == session.Waiting {
		h.waiting = update.Text
		return
	}
	text := excerpt(update.Text, shownTurn)
	if t := h.turn; t != nil {
		if t.shown > shownTurn {
			return
		}
		text = excerpt(update.Text, shownTurn-t.shown)
		t.shown = t.shown + len(update.Text)
		t.streamed = t.streamed || update.Kind == session.Text
	}
	switch update.Kind {
	case session.Text:
		h.console.Stream(console.Plain, text)
	case session.Thought:
		h.console.Stream(console.Dim, text)
	case session.Tool:
		if text != "" {
			h.console.Print(console.Action, "• "+text)
		}
	case session.Plan:
		h.console.Print(console.Action, text)
	case session.Warning:
		h.console.Print(console.Notice, text)
	default:
		h.console.Print(console.Dim, text)
	}
}

func excerpt(text string, length int) string {
	return types.TruncateWith(text, length, "\n… (the rest is not shown here)\n")
}
