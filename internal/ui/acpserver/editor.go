package acpserver

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/connector/session"
)

// batchDelay is how long pieces of text are collected before they are sent, as some editors disconnect on a burst
// of updates.
const batchDelay = 15 * time.Millisecond

// editor is the session.Client of one session.
type editor struct {
	conn *sdk.AgentSideConnection
	id   sdk.SessionId

	mu sync.Mutex
	// unsent is text of unsentKind that has yet to be sent. turnText is all of the turn's session.Text.
	unsentKind       session.Kind
	unsent, turnText strings.Builder
	// calls maps the agent's id of each running tool call to the editor's. The agent's ids can repeat in the next
	// turn.
	calls map[string]sdk.ToolCallId
}

func (e *editor) Show(update session.Update) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if update.Kind != e.unsentKind {
		e.sendUnsent()
	}
	switch update.Kind {
	case session.Text:
		e.turnText.WriteString(update.Text)
		fallthrough
	case session.Thought:
		if e.unsent.Len() == 0 {
			time.AfterFunc(batchDelay, e.flush)
		}
		e.unsentKind = update.Kind
		e.unsent.WriteString(update.Text)
	case session.Tool:
		e.showCall(update)
	case session.Plan:
		e.send(sdk.UpdatePlan(planEntries(update.Text)...))
	default: // crux's own notices are kept out of the answer
		if update.Text != "" {
			e.send(sdk.UpdateAgentThoughtText("crux: " + update.Text + "\n\n"))
		}
	}
}

// showCall shows a tool call's start, progress or end. A call without an id is shown as completed at once, since
// no update can follow.
func (e *editor) showCall(update session.Update) {
	id, running := e.calls[update.Call]
	switch {
	case update.Status == session.CallCompleted || update.Status == session.CallFailed:
		if running {
			delete(e.calls, update.Call)
			e.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatus(update.Status))))
		}
	case running:
		e.send(sdk.UpdateToolCall(id, sdk.WithUpdateTitle(update.Text)))
	case update.Call == "":
		e.startCall(update.Text, sdk.ToolCallStatusCompleted)
	default:
		e.calls[update.Call] = e.startCall(update.Text, sdk.ToolCallStatusInProgress)
	}
}

func (e *editor) startCall(title string, status sdk.ToolCallStatus) sdk.ToolCallId {
	id := sdk.ToolCallId(rand.Text())
	e.send(sdk.StartToolCall(id, title, sdk.WithStartStatus(status)))
	return id
}

// markPending shows a request's tool call as waiting for permission. isTracked says that the agent will report the
// call's end.
func (e *editor) markPending(request session.PermissionRequest) (id sdk.ToolCallId, isTracked bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sendUnsent()
	id, isTracked = e.calls[request.Call]
	if !isTracked {
		return e.startCall(request.Summary, sdk.ToolCallStatusPending), false
	}
	e.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusPending)))
	return id, true
}

func planEntries(plan string) (entries []sdk.PlanEntry) {
	marks := map[string]sdk.PlanEntryStatus{
		"[ ] ": sdk.PlanEntryStatusPending, "[>] ": sdk.PlanEntryStatusInProgress, "[x] ": sdk.PlanEntryStatusCompleted,
	}
	for line := range strings.SplitSeq(plan, "\n") {
		entry := sdk.PlanEntry{Content: line, Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending}
		if status, marked := marks[line[:min(len(line), 4)]]; marked {
			entry.Content = line[4:]
			entry.Status = status
		}
		entries = append(entries, entry)
	}
	return entries
}

func (e *editor) Permit(ctx context.Context, request session.PermissionRequest) bool {
	id, isTracked := e.markPending(request)
	answer, err := e.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: e.id,
		ToolCall:  sdk.ToolCallUpdate{ToolCallId: id, Title: sdk.PatchSet(request.Summary)},
		Options: []sdk.PermissionOption{
			{OptionId: "allow", Name: "Allow once", Kind: sdk.PermissionOptionKindAllowOnce},
			{OptionId: "reject", Name: "Reject", Kind: sdk.PermissionOptionKindRejectOnce},
		},
	})
	allowed := err == nil && answer.Outcome.Selected != nil && answer.Outcome.Selected.OptionId == "allow"
	status := sdk.ToolCallStatusFailed
	if allowed && isTracked {
		status = sdk.ToolCallStatusInProgress
	} else if allowed {
		status = sdk.ToolCallStatusCompleted
	}
	e.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status)))
	return allowed
}

// finishTurn sends the reply, unless it has been streamed. If the turn failed, it also fails the tool calls that
// are still running.
func (e *editor) finishTurn(reply session.Reply, failed bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sendUnsent()
	withoutSpaces := strings.NewReplacer("\n", "", " ", "")
	if !strings.HasSuffix(withoutSpaces.Replace(e.turnText.String()), withoutSpaces.Replace(reply.Answer())) {
		e.sendParagraph(reply.Answer())
	}
	if reply.Cut != "" {
		e.sendParagraph(reply.Cut.Note())
	}
	if failed {
		for _, id := range e.calls {
			e.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusFailed)))
		}
	}
	clear(e.calls)
	e.turnText.Reset()
}

func (e *editor) sendParagraph(text string) {
	if e.turnText.Len() > 0 {
		text = "\n\n" + text
	}
	e.unsentKind = session.Text
	e.turnText.WriteString(text)
	e.unsent.WriteString(text)
	e.sendUnsent()
}

func (e *editor) flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sendUnsent()
}

// sendUnsent sends the collected text, in pieces well under the 10 MiB that editors accept in one line.
func (e *editor) sendUnsent() {
	const maxPiece = 1 << 20
	for text := e.unsent.String(); text != ""; {
		n := min(len(text), maxPiece)
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n++
		}
		if e.unsentKind == session.Text {
			e.send(sdk.UpdateAgentMessageText(text[:n]))
		} else {
			e.send(sdk.UpdateAgentThoughtText(text[:n]))
		}
		text = text[n:]
	}
	e.unsent.Reset()
}

// send ignores errors: it fails only when the editor is gone, which ends the server.
func (e *editor) send(update sdk.SessionUpdate) {
	_ = e.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: e.id, Update: update})
}
