package acp

import (
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/clip"
	"crux/pkg/types"
)

// cancelTime is how long an agent may take to stop a turn before it is ended.
const cancelTime = 3 * time.Second

// Prompt runs a turn and returns all that the agent said in it, even with an
// error. yolo allows everything; interactive lets a person be asked. When ctx
// ends the turn is cancelled, and the error wraps ctx's.
func (a *Agent) Prompt(ctx context.Context, text string, yolo, interactive bool) (string, error) {
	if a.session == "" {
		return "", errors.New("the ACP agent has no session yet")
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	open, finish := context.WithCancel(ctx)
	t := &turn{ctx: open, client: a.client, settings: a.settings, interactive: interactive, tools: map[string]toolCall{}}
	if yolo {
		t.settings.Permission = types.PermissionAutonomous
	}
	a.turn.Store(t)
	defer a.turn.Store(nil)

	var result struct{ StopReason sdk.StopReason }
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = a.request(context.WithoutCancel(ctx), sdk.AgentMethodSessionPrompt,
			sdk.PromptRequest{SessionId: a.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}, &result)
	}()
	select {
	case <-done:
		finish()
	case <-ctx.Done():
		finish()
		if !a.cancel(done) {
			return t.answer(), fmt.Errorf("%s did not stop its turn, and was ended: %w", a.name, ctx.Err())
		}
		return t.answer(), ctx.Err()
	}
	answer := t.answer()
	switch {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case needsAuth(err):
		return answer, a.signInError(err)
	case err != nil:
		return answer, err
	case result.StopReason == sdk.StopReasonCancelled && t.rejected.Load(): // as Codex does
		a.warnf("%s ended its turn at a rejected request", a.name)
		return answer, nil
	}
	return answer, a.judge(result.StopReason, answer)
}

// cancel stops the turn, or else the agent, and reports which. It asks more
// than once, since an agent that has yet to begin the turn takes no notice.
func (a *Agent) cancel(done <-chan struct{}) (obeyed bool) {
	patience := time.AfterFunc(cancelTime, a.Close)
	for !a.Gone() {
		_ = a.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: a.session})
		select {
		case <-done:
			return patience.Stop()
		case <-time.After(cancelTime / 4):
		}
	}
	a.Close()
	return patience.Stop()
}

// judge tells why a turn ended early. An answer that was cut short is still one.
func (a *Agent) judge(reason sdk.StopReason, answer string) error {
	var why string
	switch reason {
	case sdk.StopReasonEndTurn, "":
		return nil
	case sdk.StopReasonRefusal:
		return fmt.Errorf("%s refused to go on (refusal) %s", a.name, clip.Text(answer, 400))
	case sdk.StopReasonCancelled:
		return fmt.Errorf("%s cancelled the turn by itself", a.name)
	case sdk.StopReasonMaxTokens:
		why = "it ran out of tokens"
	case sdk.StopReasonMaxTurnRequests:
		why = "it took too many steps"
	default:
		why = "it gave a reason unknown to crux"
	}
	err := fmt.Errorf("%s stopped early: %s (%s)", a.name, why, reason)
	if answer == "" {
		return err
	}
	a.warnf("%v", err)
	return nil
}
