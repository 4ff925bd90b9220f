package api

import (
	"context"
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
// that no message brings it too. Call it last before handing the reply over. It
// fails if the reply has already come as a message.
func (c *Client) Take(ctx context.Context, ended types.Message) error {
	if c.Token == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	// If the supervisor cannot be asked, the reply is handed over: twice is better than never.
	if collected, err := Collect.Persist(ctx, c, MessageRequest{ID: ended.ID}); err == nil && collected.Carrier != "" {
		return fmt.Errorf("the reply to %s has already come to you as message %s", ended.ID, collected.Carrier)
	}
	return nil
}
