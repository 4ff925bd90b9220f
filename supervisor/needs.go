package supervisor

import (
	"fmt"
	"slices"

	"crux/internal/router"
	"crux/internal/store"
	"crux/pkg/types"
)

// need is what a person could do for a message that is stuck. `crux wait` prints it. The zero value means nothing.
type need struct {
	text string
	// isOptional is set if the message moves on in the end even if nobody acts.
	isOptional bool
}

// neededForAll returns a need of some messages that must all finish, so a required one outranks an optional one.
func (s *supervisor) neededForAll(messages []*store.Message) (found need) {
	for _, m := range messages {
		own := s.needed(m.ID)
		isMoreUrgent := found.isOptional && own.text != "" && !own.isOptional
		if found.text == "" || isMoreUrgent {
			found = own
		}
	}
	return found
}

// needed returns the need of one message, or with no id that of the team's open work. One agent that
// can take the work is enough: it needs nothing if any of them does, and an optional need wins.
func (s *supervisor) needed(id string) (found need) {
	recipients := s.router.Recipients(id)
	for _, a := range s.agents {
		name := a.spec.Agent.Name
		if id != "" && !slices.Contains(recipients, name) {
			continue
		}
		backlog := s.router.Backlog(name)
		hasWork := backlog.Queued > 0 || backlog.Job != nil
		if id == "" && !hasWork && !s.tasks.board.HasReviewFor(name) {
			continue
		}
		own := s.needOf(a, backlog)
		if own.text == "" {
			return need{}
		}
		if found.text == "" || own.isOptional && !found.isOptional {
			found = own
		}
	}
	return found
}

func (s *supervisor) needOf(a *agent, backlog router.Backlog) need {
	member := a.spec.Agent
	facts := a.facts(backlog)
	switch {
	case facts.NeedsPerson():
		text := member.Name + " needs a person: " + s.describe(a).Detail
		if a.state == types.StateBlocked {
			text += "; see `crux attach`"
		}
		return need{text: text}
	case facts.WillBeDenied() && a.status.Request.CanDeny:
		text := fmt.Sprintf("%s %s; unless someone answers, it is denied after %s (deny_after)",
			member.Name, s.describe(a).Detail, a.denyAfter())
		return need{text: text, isOptional: true}
	}
	return need{}
}
