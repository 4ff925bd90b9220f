package router

import (
	"errors"
	"fmt"
	"time"

	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

// route applies the team's routes to a message's reply. The senders of the messages in
// pendingReplies get that reply anyway, so no route sends it to them.
func (b *board) route(done *store.Message, by *member, pendingReplies []*store.Message, now time.Time) {
	for _, route := range b.team.Routes {
		if route.From != by.name && route.From != by.Role {
			continue
		}
		text, matched, err := route.Apply(config.RouteInput{Reply: done.Reply, Text: done.Text, Agent: by.name})
		if err == nil && matched && !types.IsBlank(text) {
			request := types.SendRequest{From: by.name, To: route.To, Text: text, Priority: done.Priority}
			_, err = b.send(outgoing{SendRequest: request, isRouted: true, pendingReplies: pendingReplies}, done, now)
		}
		if err != nil && !errors.Is(err, errMaxHops) {
			text := fmt.Sprintf("the reply to %s was not passed on to %s: %v", done.ID, route.To, err)
			b.notice(types.CauseOther, by.name, done.ID, text, now)
		}
	}
}
