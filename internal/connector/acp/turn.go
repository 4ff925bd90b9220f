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

// maxAnswer bounds what is kept of an agent that never stops talking.
const maxAnswer = 64 << 20

// turn is a prompt being answered.
type turn struct {
	// ctx ends when the turn is over, cancelled or spoiled.
	ctx         context.Context
	stop        context.CancelCauseFunc
	began       time.Time
	session     sdk.SessionId
	client      session.Client
	settings    session.Settings
	keepsTier   bool
	interactive bool
	// justLoaded says that the session's history may still be coming.
	justLoaded bool

	// Only update uses these. unechoed is the prompt, less what the agent has repeated of it.
	said, thought chunkReader
	unechoed      string

	// rejected says that a request was, and stuck that the agent has said and begun nothing since.
	rejected, stuck atomic.Bool
	showing         sync.Mutex // keeps calls of Show apart

	mu   sync.Mutex
	text strings.Builder
	cut  types.Cut
	// message is the id of the last text, and parted says that the next begins a new message.
	message string
	parted  bool
	tools   map[string]toolCall
}

func (t *turn) show(kind session.Kind, text string) {
	if text != "" {
		t.send(session.Update{Kind: kind, Text: text})
	}
}

func (t *turn) send(update session.Update) {
	t.showing.Lock()
	defer t.showing.Unlock()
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

// notice is a session/update.
type notice struct {
	SessionID sdk.SessionId
	Update    struct {
		SessionUpdate, MessageID string
		Content                  json.RawMessage
		Entries                  []struct{ Content, Status string }
	}
}

// readNotice reports false for a subagent's update, or another conversation's. It reads
// leniently: a field that some agent gets wrong must not cost the rest.
func (t *turn) readNotice(params json.RawMessage) (n notice, ours bool) {
	_ = json.Unmarshal(params, &n)
	return n, n.SessionID == "" || n.SessionID == t.session
}

// unreadable fails the turn for an update that may have been a part of its answer.
func (t *turn) unreadable(why string) {
	t.stop(spoiled("sent an update that crux cannot read, as " + why))
}

// hearUser takes what the agent tells of as the user's words, which are this prompt's or else history.
func (t *turn) hearUser(text string) {
	rest, isEcho := strings.CutPrefix(strings.TrimSpace(t.unechoed), strings.TrimSpace(text))
	t.unechoed = rest
	if !isEcho && t.justLoaded {
		t.stop(spoiled("was still replaying the conversation, and crux cannot tell that from its answer"))
	}
}

// update takes a session/update.
func (t *turn) update(params json.RawMessage) {
	n, ours := t.readNotice(params)
	if !ours {
		return
	}
	switch update := n.Update; update.SessionUpdate {
	case "":
		t.unreadable("it does not name its kind")
	case "agent_message_chunk":
		text, err := t.said.read(update.Content)
		if err != nil {
			t.unreadable(err.Error())
		}
		t.say(update.MessageID, text)
		t.show(session.Text, text)
	case "agent_thought_chunk":
		text, _ := t.thought.read(update.Content) // it is no part of the answer
		t.show(session.Thought, text)
	case "user_message_chunk":
		text, _ := new(chunkReader).read(update.Content)
		t.hearUser(text)
	case "tool_call", "tool_call_update":
		var notice struct{ Update toolCall }
		_ = json.Unmarshal(params, &notice)
		if update.SessionUpdate == "tool_call_update" && notice.Update.Title == "" && !t.knows(notice.Update.ID) {
			return // the end of a call that an earlier turn left running
		}
		before, now := t.track(notice.Update)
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

func (t *turn) say(message, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text == "" {
		return
	}
	t.stuck.Store(false)
	if t.text.Len() >= maxAnswer {
		t.cut = "the rest was too long to keep"
		return
	}
	if message != "" {
		t.parted = t.parted || message != t.message
		t.message = message
	}
	if said := t.text.String(); t.parted && said != "" {
		breaks := len(said) - len(strings.TrimRight(said, "\n")) + len(text) - len(strings.TrimLeft(text, "\n"))
		t.text.WriteString(strings.Repeat("\n", max(0, 2-breaks)))
	}
	t.parted = false
	t.text.WriteString(text)
}

func (t *turn) answer() Answer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Answer{Text: t.text.String(), Cut: t.cut}
}

func (t *turn) knows(call string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, known := t.tools[call]
	return known
}

// track adds news to what is known of a tool call, since each message about one
// need hold only what changed.
func (t *turn) track(news toolCall) (before, now toolCall) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before = t.tools[news.ID]
	if before.ID == "" {
		t.parted = true
		t.stuck.Store(false)
	}
	now = before.with(news)
	if news.ID != "" {
		t.tools[news.ID] = now
	}
	return before, now
}
