package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

// maxAnswerBytes limits what is kept of an answer that never ends.
const maxAnswerBytes = 64 << 20

// turn is the state of one call of Prompt.
type turn struct {
	// ctx ends when the turn is over, cancelled or failed. A failure's cause is a streamError.
	ctx         context.Context
	stop        context.CancelCauseFunc
	began       time.Time
	sessionID   sdk.SessionId
	client      session.Client
	settings    session.Settings
	keepsTier   bool
	interactive bool
	// justLoaded says that the agent may still be replaying the session's history.
	justLoaded bool

	// Only handleUpdate uses these three.
	textReader, thoughtReader chunkReader
	// unechoed is the part of the prompt that the agent has not sent back as a user message.
	unechoed string

	// rejected says that a permission request has been rejected in this turn.
	rejected atomic.Bool
	// idleSinceRejection says that no text and no new tool call has followed the last rejection.
	idleSinceRejection atomic.Bool
	showMu             sync.Mutex // serializes the calls of client.Show

	mu   sync.Mutex // guards the fields below
	text strings.Builder
	cut  types.Cut
	// messageID is the id of the message that the last text belonged to.
	messageID string
	// startsMessage says that the next text begins a new message, and so a new paragraph.
	startsMessage bool
	calls         map[string]toolCall
}

func (t *turn) show(kind session.Kind, text string) {
	if text != "" {
		t.send(session.Update{Kind: kind, Text: text})
	}
}

func (t *turn) send(update session.Update) {
	t.showMu.Lock()
	defer t.showMu.Unlock()
	// After a cancel, a backlog of updates must not delay the agent's answer.
	if t.ctx.Err() == nil {
		t.client.Show(update)
	}
}

// showCall shows what has changed about a tool call.
func (t *turn) showCall(before, now toolCall) {
	ended := now.Status == "completed" || now.Status == "failed"
	renamed := now.label() != before.label() && !ended
	if before.ID == "" || renamed {
		t.send(session.CallBegan(now.ID, now.label()))
	}
	if ended && now.Status != before.Status {
		t.send(session.CallEnded(now.ID, now.label(), now.Status == "completed"))
	}
}

// notification holds the parameters of a session/update.
type notification struct {
	SessionID sdk.SessionId
	Update    struct {
		SessionUpdate, MessageID string
		Content                  json.RawMessage
		Entries                  []struct{ Content, Status string }
	}
}

// parseNotification also reports whether the update is for this turn's session, and not for a
// subagent or another conversation. It ignores errors, so that one bad field does not lose the rest.
func (t *turn) parseNotification(params json.RawMessage) (n notification, isOurs bool) {
	_ = json.Unmarshal(params, &n)
	return n, n.SessionID == "" || n.SessionID == t.sessionID
}

// failUnreadable fails the turn over an update that cannot be read, and may be part of the answer.
func (t *turn) failUnreadable(why string) {
	t.stop(streamError("sent an update that crux cannot read, as " + why))
}

// handleUserChunk handles text that the agent reports as the user's. That is either an echo of
// this prompt, or replayed history.
func (t *turn) handleUserChunk(text string) {
	rest, isEcho := strings.CutPrefix(strings.TrimSpace(t.unechoed), strings.TrimSpace(text))
	t.unechoed = rest
	if !isEcho && t.justLoaded {
		t.stop(streamError("was still replaying the conversation, and crux cannot tell that from its answer"))
	}
}

// handleUpdate handles a session/update.
func (t *turn) handleUpdate(params json.RawMessage) {
	n, isOurs := t.parseNotification(params)
	if !isOurs {
		return
	}
	update := n.Update
	switch update.SessionUpdate {
	case "":
		t.failUnreadable("it does not name its kind")
	case "agent_message_chunk":
		text, err := t.textReader.read(update.Content)
		if err != nil {
			t.failUnreadable(err.Error())
		}
		t.appendAnswer(update.MessageID, text)
		t.show(session.Text, text)
	case "agent_thought_chunk":
		text, _ := t.thoughtReader.read(update.Content) // a lost thought does not affect the answer
		t.show(session.Thought, text)
	case "user_message_chunk":
		text, _ := new(chunkReader).read(update.Content)
		t.handleUserChunk(text)
	case "tool_call", "tool_call_update":
		var decoded struct{ Update toolCall }
		_ = json.Unmarshal(params, &decoded)
		call := decoded.Update
		if update.SessionUpdate == "tool_call_update" && call.Title == "" && !t.hasCall(call.ID) {
			return // the end of a call that an earlier turn left running
		}
		t.showCall(t.trackCall(call))
	case "plan":
		var steps []string
		for _, entry := range update.Entries {
			mark := map[string]string{"completed": "x", "in_progress": ">"}[entry.Status]
			steps = append(steps, fmt.Sprintf("[%s] %s", cmp.Or(mark, " "), entry.Content))
		}
		t.show(session.Plan, strings.Join(steps, "\n"))
	}
}

// appendAnswer adds text to the answer, with a blank line between one message and the next.
func (t *turn) appendAnswer(messageID, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text == "" {
		return
	}
	t.idleSinceRejection.Store(false)
	if t.text.Len() >= maxAnswerBytes {
		t.cut = "the rest was too long to keep"
		return
	}
	if messageID != "" {
		t.startsMessage = t.startsMessage || messageID != t.messageID
		t.messageID = messageID
	}
	answer := t.text.String()
	if t.startsMessage && answer != "" {
		trailing := len(answer) - len(strings.TrimRight(answer, "\n"))
		leading := len(text) - len(strings.TrimLeft(text, "\n"))
		t.text.WriteString(strings.Repeat("\n", max(0, 2-trailing-leading)))
	}
	t.startsMessage = false
	t.text.WriteString(text)
}

func (t *turn) answer() Answer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Answer{Text: t.text.String(), Cut: t.cut}
}

func (t *turn) hasCall(id string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, known := t.calls[id]
	return known
}

// trackCall merges an update into what is known of a tool call, since an update may hold
// only the fields that changed.
func (t *turn) trackCall(update toolCall) (before, now toolCall) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before = t.calls[update.ID]
	if before.ID == "" {
		t.startsMessage = true
		t.idleSinceRejection.Store(false)
	}
	now = before.merge(update)
	if update.ID != "" {
		t.calls[update.ID] = now
	}
	return before, now
}
