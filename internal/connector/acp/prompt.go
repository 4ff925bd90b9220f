package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

// cancelTimeout is how long an agent may take to stop a turn before its process is ended.
const cancelTimeout = 3 * time.Second

// Answer is all the text that an agent sent in a turn. Cut says why it is incomplete, if it is.
type Answer struct {
	Text string
	Cut  types.Cut
}

// Prompt runs a turn and returns its answer, even with an error. yolo approves every request,
// and interactive allows asking a person. When ctx ends, the turn is cancelled and the error
// wraps ctx's. An error that the agent did not send itself is a session.NoRetryError.
func (a *Agent) Prompt(ctx context.Context, text string, yolo, interactive bool) (Answer, error) {
	if a.sessionID == "" {
		return Answer{}, errors.New("the ACP agent has no session yet")
	}
	if err := ctx.Err(); err != nil {
		return Answer{}, err
	}
	t := &turn{
		began:       time.Now(),
		sessionID:   a.sessionID,
		client:      a.client,
		settings:    a.settings,
		keepsTier:   a.keepsTier,
		interactive: interactive,
		justLoaded:  time.Since(a.loadedAt) < replayWindow,
		unechoed:    text,
		calls:       map[string]toolCall{},
	}
	t.ctx, t.stop = context.WithCancelCause(ctx)
	if yolo {
		t.settings.Permission = types.PermissionAutonomous
	}
	if !a.HasEnded() {
		a.child.log.reset() // an earlier turn's log would not explain this turn's error
	}
	a.requests.latestID.Store(nil) // or a repeat of the last response would end this turn
	a.turn.Store(t)
	defer a.turn.Store(nil)

	var result struct{ StopReason sdk.StopReason }
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = a.request(context.WithoutCancel(ctx), sdk.AgentMethodSessionPrompt,
			sdk.PromptRequest{SessionId: a.sessionID, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}, &result)
	}()
	stopped := true
	select {
	case <-done:
		t.stop(nil)
	case <-t.ctx.Done():
		stopped = a.cancelTurn(done)
	}
	answer := t.answer()
	var why streamError
	switch {
	case ctx.Err() != nil && !stopped:
		return answer, fmt.Errorf("%s did not stop its turn, and was ended: %w", a.name, ctx.Err())
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case errors.As(context.Cause(t.ctx), &why):
		return answer, a.faultf("%s%s", why, a.child.logExcerpt())
	case err != nil:
		return a.handlePromptError(answer, err)
	}
	return a.handleStopReason(answer, result.StopReason, t)
}

// cancelTurn asks the agent to stop its turn, and reports whether it did. If not, it ends the
// agent. It asks repeatedly, since an agent that has not yet begun the turn ignores the request.
func (a *Agent) cancelTurn(done <-chan struct{}) (stopped bool) {
	killTimer := time.AfterFunc(cancelTimeout, a.Close)
	for !a.HasEnded() {
		cancel := sdk.CancelNotification{SessionId: a.sessionID}
		_ = a.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, cancel)
		select {
		case <-done:
			return killTimer.Stop()
		case <-time.After(cancelTimeout / 4):
		}
	}
	a.Close()
	return killTimer.Stop()
}

// handleStopReason turns a stop reason into the answer's Cut, or into an error.
// An answer that was cut short is not an error.
func (a *Agent) handleStopReason(answer Answer, reason sdk.StopReason, t *turn) (Answer, error) {
	var cut types.Cut
	switch reason {
	case sdk.StopReasonEndTurn, "":
		if t.idleSinceRejection.Load() { // OpenCode ends its turn after a rejection
			cut = types.CutByRejection
		}
		cut = cmp.Or(cut, a.openCodeCut(t.began))
	case sdk.StopReasonRefusal:
		return answer, a.faultf("refused to go on (refusal) %s", types.Truncate(answer.Text, 400))
	case sdk.StopReasonCancelled:
		if !t.rejected.Load() {
			return answer, a.faultf("cancelled the turn by itself")
		}
		cut = types.CutByRejection // Codex cancels its turn after a rejection
	case sdk.StopReasonMaxTokens:
		cut = types.CutByTokens
	case sdk.StopReasonMaxTurnRequests:
		cut = types.CutBySteps
	default:
		cut = types.Cut(fmt.Sprintf("the agent stopped for a reason unknown to crux (%.40q)", reason))
	}
	answer.Cut = cmp.Or(answer.Cut, cut)
	return answer, nil
}

// handlePromptError picks out the errors that look like a model's but are not: a missing
// sign-in, a crash behind a bridge, and an answer that was cut short.
func (a *Agent) handlePromptError(answer Answer, err error) (Answer, error) {
	switch {
	case needsAuth(err):
		return answer, a.signInError(err)
	case !errors.As(err, new(*agentError)):
		return answer, err
	case bridgeCrashPattern().MatchString(err.Error()):
		a.Close()
		return answer, session.NoRetryError(err.Error())
	case strings.Contains(err.Error(), codexOutOfTokens):
		answer.Cut = cmp.Or(answer.Cut, types.CutByTokens)
		return answer, nil
	}
	return answer, err
}
