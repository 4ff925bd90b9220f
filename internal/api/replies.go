package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crux/pkg/types"
)

// AgentPatience is how long an agent's wait lasts. The agents' own limit on a
// tool call is a minute or more.
const AgentPatience = 50 * time.Second

// StillWorking is what an agent is told when its wait runs out.
func StillWorking(id string) string {
	return id + ": still working, the reply will come as a message. You can end your turn, or wait again."
}

// Take makes a wait the way by which an agent gets the reply to its message, so
// that no message brings it too. Call it last before handing the reply over. If
// it fails, the reply has come or will come as a message, and the error says so.
func (c *Client) Take(ctx context.Context, ended types.Message) error {
	if c.Token == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	request := MessageRequest{ID: ended.ID}
	collected, err := Collect.Do(ctx, c, request)
	switch {
	case errors.Is(err, ErrLost) || ctx.Err() != nil:
		// If nobody can say whether that took effect, twice is better than never.
		collected, _ = Collect.Persist(ctx, c, request)
	case err != nil:
		return errors.New(StillWorking(ended.ID))
	}
	if collected.Carrier != "" {
		return fmt.Errorf("the reply to %s has already come to you as message %s", ended.ID, collected.Carrier)
	}
	return nil
}
