package host

import (
	"context"
	"strings"

	"crux/internal/connector/console"
	"crux/internal/connector/session"
	"crux/pkg/types"
	"crux/plugins"
)

// The terminal shows only so many bytes of a prompt and of a turn's output. The agent and
// the sender still get all of it.
const (
	maxShownPrompt = 4 << 10
	maxShownTurn   = 256 << 10
)

// turn is the prompt that the agent is working on.
type turn struct {
	Delivery
	// takesBrief is false for text that must reach the agent unchanged, such as a slash command.
	takesBrief bool
	ctx        context.Context
	cancel     context.CancelFunc
	shownBytes int
	// streamed says that the reply has been shown as it arrived.
	streamed bool
}

func (h *host) isFree() bool { return h.session != nil && h.turn == nil && h.waitingFor == "" }

// startTurn starts a turn, and returns false if it cannot. It refuses a message whose start
// cannot be recorded, since that might be delivered again after a crash.
func (h *host) startTurn(delivery Delivery) bool {
	// A session that died while idle is replaced first, but only once. If the next is dead too, its turn fails and says why.
	if !h.replaced && h.session.HasEnded() {
		h.replaced = true
		h.openSession()
		return false
	}
	began := TurnStart{Turn: h.turnCount + 1, Key: delivery.Key}
	fromPerson := delivery.Key == ""
	if fromPerson {
		began.Prompt = delivery.Text
		h.report(Entry{Began: &began})
	} else if !h.reportSynced(Entry{Began: &began}) {
		return false
	}
	h.turnCount++
	isPlainPrompt := fromPerson && !strings.HasPrefix(delivery.Text, "/")
	h.turn = &turn{Delivery: delivery, takesBrief: delivery.Sender != "" || isPlainPrompt}
	h.turn.ctx, h.turn.cancel = context.WithCancel(h.ctx)
	h.console.Print(console.Dim, "\n"+delivery.Sender)
	h.console.Print(console.Bold, "> "+excerpt(delivery.Text, maxShownPrompt))
	h.console.Print(console.Plain, "")
	h.sendPrompt()
	return true
}

func (h *host) sendPrompt() {
	t := h.turn
	current := h.session
	text := t.Text
	if t.takesBrief && !h.briefed && h.Brief != "" {
		text = "<crux-briefing>\n" + h.Brief + "\n</crux-briefing>\n" + text
	}
	if t.Sender != "" {
		text = t.Sender + "\n" + text
	}
	go func() {
		reply, err := current.Prompt(t.ctx, text)
		h.post(func() { h.endTurn(reply, err) })
	}()
}

func (h *host) endTurn(reply session.Reply, err error) {
	if h.ctx.Err() != nil {
		return // the host is stopping, which its runner must not mistake for an interrupt
	}
	t := h.turn
	// Forgotten is always set, since there is no way to know whether the agent kept a prompt that failed.
	outcome := plugins.Outcome{Ending: types.EndAnswered, Reply: reply.Text, Forgotten: true}
	switch {
	case err == nil:
		h.briefed = h.briefed || t.takesBrief
		if !t.streamed {
			h.console.Print(console.Plain, excerpt(reply.Answer(), maxShownTurn))
		}
		if reply.Cut != "" {
			h.console.Print(console.Notice, reply.Cut.Note())
		}
	case t.ctx.Err() != nil:
		outcome.Ending = types.EndInterrupted
		h.console.Print(console.Notice, "Interrupted.")
		// The next turn's reply counts as the interrupted message's. So the queued prompts
		// go back to the input, and the person decides what to send.
		if len(h.queued) > 0 {
			h.console.PutBack(strings.Join(h.queued, "\n"))
			h.queued = nil
		}
	default:
		outcome.Ending = classifyError(err)
		outcome.Error = err.Error()
		h.console.Print(console.Failure, excerpt(outcome.Error, maxShownPrompt))
	}
	t.cancel()
	h.setConversation(reply.Conversation)
	h.turn = nil
	h.waitingFor = ""
	h.replaced = false
	for len(h.questions) > 0 {
		h.withdrawQuestion(h.questions[0].answer)
	}
	if h.session.HasEnded() {
		outcome.HasCrashed = outcome.Ending == types.EndFailed
		h.openSession()
	}
	h.reportEnd(outcome)
}

func (h *host) showUpdate(update session.Update) {
	if update.Kind == session.Waiting {
		h.waitingFor = update.Text
		return
	}
	h.noteProgress(update)
	if update.Kind == session.Tool {
		call := update
		call.Text = types.Truncate(call.Text, maxShownPrompt)
		h.report(Entry{Tool: &call})
	}
	text := excerpt(update.Text, maxShownTurn)
	if t := h.turn; t != nil {
		if t.shownBytes > maxShownTurn {
			return
		}
		text = excerpt(update.Text, maxShownTurn-t.shownBytes)
		t.shownBytes += len(update.Text)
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
