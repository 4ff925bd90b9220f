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

// maxAnswerBytes bounds what is kept of an agent that never stops talking.
const maxAnswerBytes = 64 << 20

// turn is a prompt being answered.
type turn struct {
	// ctx ends when the turn is over, cancelled or spoiled.
	ctx         context.Context
	stop        context.CancelCauseFunc
	began       time.Time
	sessionID   sdk.SessionId
	client      session.Client
	settings    session.Settings
	keepsTier   bool
	interactive bool
	// justLoaded says that the session's history may still be coming.
	justLoaded bool

	// Only update uses these. unechoed is the prompt, less what the agent has repeated of it.
	textReader, thoughtReader chunkReader
	unechoed                  string

	// rejected says that a request was, and stuck that the agent has said and begun nothing since.
	rejected, idleSinceRejection atomic.Bool
	showMu                       sync.Mutex // keeps calls of Show apart

	mu   sync.Mutex
	text strings.Builder
	cut  types.Cut
	// messageID is the id of the last text, and parted says that the next begins a new message.
	messageID     string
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
	if before.ID == "" || now.label() != before.label() && !ended {
		t.send(session.CallBegan(now.ID, now.label()))
	}
	if ended && now.Status != before.Status {
		t.send(session.CallEnded(now.ID, now.label(), now.Status == "completed"))
	}
}

// notification is a session/update.
type notification struct {
	SessionID sdk.SessionId
	Update    struct {
		SessionUpdate, MessageID string
		Content                  json.RawMessage
		Entries                  []struct{ Content, Status string }
	}
}

// parseNotification reports false for a subagent's update, or another conversation's. It reads
// leniently: a field that some agent gets wrong must not cost the rest.
func (t *turn) parseNotification(params json.RawMessage) (n notification, isOurs bool) {
	_ = json.Unmarshal(params, &n)
	return n, n.SessionID == "" || n.SessionID == t.sessionID
}

// failUnreadable fails the turn for an update that may have been a part of its answer.
func (t *turn) failUnreadable(why string) {
	t.stop(streamError("sent an update that crux cannot read, as " + why))
}

// handleUserChunk takes what the agent tells of as the user's words, which are this prompt's or else history.
func (t *turn) handleUserChunk(text string) {
	rest, isEcho := strings.CutPrefix(strings.TrimSpace(t.unechoed), strings.TrimSpace(text))
	t.unechoed = rest
	if !isEcho && t.justLoaded {
		t.stop(streamError("was still replaying the conversation, and crux cannot tell that from its answer"))
	}
}

// handleUpdate takes a session/update.
func (t *turn) handleUpdate(params json.RawMessage) {
	n, isOurs := t.parseNotification(params)
	if !isOurs {
		return
	}
	switch update := n.Update; update.SessionUpdate {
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
		text, _ := t.thoughtReader.read(update.Content) // it is no part of the answer
		t.show(session.Thought, text)
	case "user_message_chunk":
		text, _ := new(chunkReader).read(update.Content)
		t.handleUserChunk(text)
	case "tool_call", "tool_call_update":
		var notice struct{ Update toolCall }
		_ = json.Unmarshal(params, &notice)
		if update.SessionUpdate == "tool_call_update" && notice.Update.Title == "" && !t.hasCall(notice.Update.ID) {
			return // the end of a call that an earlier turn left running
		}
		before, now := t.trackCall(notice.Update)
		t.showCall(before, now)
	case "plan":
		var steps []string
		for _, entry := range update.Entries {
			mark := map[string]string{"completed": "x", "in_progress": ">"}[entry.Status]
			steps = append(steps, fmt.Sprintf("[%s] %s", cmp.Or(mark, " "), entry.Content))
		}
		t.show(session.Plan, strings.Join(steps, "\n"))
	}
}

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
	if answer := t.text.String(); t.startsMessage && answer != "" {
		breaks := len(answer) - len(strings.TrimRight(answer, "\n")) + len(text) - len(strings.TrimLeft(text, "\n"))
		t.text.WriteString(strings.Repeat("\n", max(0, 2-breaks)))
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

// trackCall adds news to what is known of a tool call, since each message about one
// need hold only what changed.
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
