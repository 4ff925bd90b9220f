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

// cancelTimeout is how long an agent may take to stop a turn before it is ended.
const cancelTimeout = 3 * time.Second

// Answer is all that an agent said in a turn.
type Answer struct {
	Text string
	Cut  types.Cut
}

// Prompt runs a turn and returns its answer, even with an error. yolo allows everything;
// interactive lets a person be asked. When ctx ends the turn is cancelled, and the error
// wraps ctx's. An error that is not the agent's own is a session.Fault.
func (a *Agent) Prompt(ctx context.Context, text string, yolo, interactive bool) (Answer, error) {
	if a.sessionID == "" {
		return Answer{}, errors.New("the ACP agent has no session yet")
	}
	if err := ctx.Err(); err != nil {
		return Answer{}, err
	}
	t := &turn{began: time.Now(), sessionID: a.sessionID, client: a.client, settings: a.settings, keepsTier: a.keepsTier, interactive: interactive, calls: map[string]toolCall{}}
	t.justLoaded = time.Since(a.loadedAt) < replayWindow
	t.unechoed = text
	t.ctx, t.stop = context.WithCancelCause(ctx)
	if yolo {
		t.settings.Permission = types.PermissionAutonomous
	}
	if !a.Gone() {
		a.child.log.reset() // an earlier turn's log says nothing of this one's end
	}
	a.requests.latestID.Store(nil) // or the last answer, if it came again, would end this turn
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

// cancelTurn stops the turn, or else the agent, and reports which. It asks more
// than once, since an agent that has yet to begin the turn takes no notice.
func (a *Agent) cancelTurn(done <-chan struct{}) (stopped bool) {
	killTimer := time.AfterFunc(cancelTimeout, a.Close)
	for !a.Gone() {
		_ = a.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: a.sessionID})
		select {
		case <-done:
			return killTimer.Stop()
		case <-time.After(cancelTimeout / 4):
		}
	}
	a.Close()
	return killTimer.Stop()
}

// handleStopReason tells why a turn ended early. An answer that was cut short is still one.
func (a *Agent) handleStopReason(answer Answer, reason sdk.StopReason, t *turn) (Answer, error) {
	var cut types.Cut
	switch reason {
	case sdk.StopReasonEndTurn, "":
		if t.idleSinceRejection.Load() { // as OpenCode ends its turn
			cut = types.CutByRejection
		}
		cut = cmp.Or(cut, a.openCodeCut(t.began))
	case sdk.StopReasonRefusal:
		return answer, a.faultf("refused to go on (refusal) %s", types.Truncate(answer.Text, 400))
	case sdk.StopReasonCancelled:
		if !t.rejected.Load() {
			return answer, a.faultf("cancelled the turn by itself")
		}
		cut = types.CutByRejection // as Codex does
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

// handlePromptError tells a model's error from what a bridge only words like one.
func (a *Agent) handlePromptError(answer Answer, err error) (Answer, error) {
	switch {
	case needsAuth(err):
		return answer, a.signInError(err)
	case !errors.As(err, new(*agentError)):
		return answer, err
	case bridgeCrashPattern().MatchString(err.Error()):
		a.Close()
		return answer, session.Fault(err.Error())
	case strings.Contains(err.Error(), codexOutOfTokens):
		answer.Cut = cmp.Or(answer.Cut, types.CutByTokens)
		return answer, nil
	}
	return answer, err
}
