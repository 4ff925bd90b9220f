package supervisor

import (
	"fmt"
	"slices"

	"crux/internal/router"
	"crux/pkg/types"
)

// need is what a person could do for a message that stands still.
type need struct {
	text string
	// isOptional says that the message goes on in the end even if nobody does.
	isOptional bool
}

// needed returns the need of a message, or none if it is moving. With no id, it asks
// that of all the open messages.
func (s *supervisor) needed(id string) (found need) {
	takers := s.router.Takers(id)
	for _, a := range s.agents {
		name := a.spec.Agent.Name
		if id != "" && !slices.Contains(takers, name) {
			continue
		}
		backlog := s.router.Backlog(name)
		if id == "" && backlog.Queued == 0 && backlog.Job == nil && !s.tasks.board.AwaitsReviewer(name) {
			continue
		}
		switch own := s.needOf(a, backlog); {
		case own.text == "":
			return need{}
		case found.text == "" || own.isOptional && !found.isOptional:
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
		text := fmt.Sprintf("%s %s; unless someone answers, it is denied after %s (deny_after)", member.Name, s.describe(a).Detail, member.DenyAfter)
		return need{text: text, isOptional: true}
	}
	return need{}
}
