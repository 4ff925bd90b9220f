package plugins

import (
	"fmt"

	"crux/pkg/types"
)

// SenderLine returns the first line of a message, which names its sender. A note, if given,
// starts with a space.
func SenderLine(msg types.Message, note string) string {
	sender := "the user"
	if msg.From != types.User {
		sender = fmt.Sprintf("your teammate %q, an agent", msg.From)
	}
	if msg.ReplyTo != "" {
		return fmt.Sprintf("[crux] Message %s from %s, in reply to your %s. Go on with your work; it needs no answer%s:",
			msg.ID, sender, msg.ReplyTo, note)
	}
	return fmt.Sprintf("[crux] Message %s from %s. Act on what follows%s:", msg.ID, sender, note)
}
