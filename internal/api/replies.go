package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crux/pkg/types"
)

// AgentWaitTimeout is how long an agent may wait for a reply in one tool call.
// The agents' own timeouts for a tool call are a minute or more.
const AgentWaitTimeout = 50 * time.Second

// StillWorking is the text that an agent gets when its wait times out.
func StillWorking(id string) string {
	return id + ": still working, the reply will come as a message. You can end your turn, or wait again."
}

// CollectReply tells the supervisor that the calling agent got the reply to its message from a wait, so that
// the reply is not also sent as a message. Call it just before returning the reply to the agent.
// If it fails, the reply has come or will come as a message, and the error says so.
func (c *Client) CollectReply(ctx context.Context, ended types.Message) error {
	if c.Token == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	request := MessageRequest{ID: ended.ID}
	collected, err := Collect.Do(ctx, c, request)
	switch {
	case errors.Is(err, ErrNoSupervisor):
		return errors.New(StillWorking(ended.ID))
	case errors.Is(err, ErrLost) || ctx.Err() != nil:
		// The call may not have taken effect. If a retry cannot tell either, a duplicate reply is better than a lost one.
		collected, _ = Collect.DoWithRetry(ctx, c, request)
	case err != nil:
		return errors.New(StillWorking(ended.ID))
	}
	if collected.Carrier != "" {
		return fmt.Errorf("the reply to %s has already come to you as message %s", ended.ID, collected.Carrier)
	}
	return nil
}
