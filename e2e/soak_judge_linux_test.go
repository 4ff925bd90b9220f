//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"crux/pkg/types"
)

// evidence is all that a run leaves behind.
type evidence struct {
	letters []*letter
	blows   []blow
	stored  []types.Message
	// logs holds the texts that each agent says it took, in order.
	logs map[string][]string
}

// verdict lists what went wrong, by kind.
type verdict map[string][]string

func (v verdict) add(kind, format string, args ...any) {
	v[kind] = append(v[kind], fmt.Sprintf(format, args...))
}

// judge holds what the senders were told against the store and the agents' logs.
func (e evidence) judge() verdict {
	v, byID := verdict{}, map[string]types.Message{}
	if len(e.stored) != len(e.letters) {
		v.add("misreported", "%d were sent, and the store has %d", len(e.letters), len(e.stored))
	}
	for _, m := range e.stored {
		byID[m.ID] = m
	}
	takers, spent := e.takers(v), map[excuse]bool{}
	for n, l := range e.letters {
		m, taker := *l.end.Load(), takers[l.text]
		switch {
		case m.Text != l.text || byID[m.ID].Status != m.Status || byID[m.ID].Reply != m.Reply:
			v.add("misreported", "the sender of %q was told %+v, but the store has %+v", l.text, m, byID[m.ID])
		case taker == "" && m.Status == types.StatusDone:
			v.add("lost", "no agent took %+v", m)
		case taker != "" && taker != m.Agent || l.to != m.Agent && !slices.Contains(soakRoles[l.to], m.Agent):
			v.add("astray", "%q took %+v", taker, m)
		case m.Status == types.StatusDone && !l.fits(m.Reply):
			v.add("wrong reply", "%+v", m)
		case !l.expects(m) && !e.excused(n, spent):
			v.add("lost", "no fault explains %+v", m)
		}
	}
	if unconfirmed := e.ends()[types.StatusUnconfirmed]; len(e.letters) >= longRun && unconfirmed*1000 >= len(e.letters) {
		v.add("unconfirmed", "%d of %d is not under 0.1%%", unconfirmed, len(e.letters))
	}
	return v
}

// cutReply parts a reply from the last line that says that it is cut.
func cutReply(reply string) (answer string, cut bool) {
	answer, _, cut = strings.Cut(reply, "\n\n[crux: this reply was cut, as ")
	return answer, cut
}

// fits reports a reply that is the whole answer, or a start of it that says so.
func (l *letter) fits(reply string) bool {
	if answer, cut := cutReply(reply); cut {
		return strings.HasPrefix(l.reply, answer)
	}
	return reply == l.reply && l.fate != cutShort && l.fate != doomed
}

// expects reports an end that needs no blow to explain it.
func (l *letter) expects(m types.Message) bool {
	switch _, cut := cutReply(m.Reply); {
	case m.Status == types.StatusFailed:
		return l.fate == doomed || l.fate == atRisk
	case cut:
		return m.Status == types.StatusDone && (l.fate == cutShort || l.fate == atRisk)
	}
	return m.Status == types.StatusDone
}

func (e evidence) ends() map[types.Status]int {
	ends := map[types.Status]int{}
	for _, l := range e.letters {
		ends[l.end.Load().Status]++
	}
	return ends
}

// takers returns the agent that took each text, and checks that it was sent, taken once, and in its turn.
func (e evidence) takers(v verdict) map[string]string {
	numbers, takers := map[string]int{}, map[string]string{}
	for n, l := range e.letters {
		numbers[l.text] = n
	}
	for _, agent := range slices.Sorted(maps.Keys(e.logs)) {
		last := -1
		for _, text := range e.logs[agent] {
			switch n, sent := numbers[text]; {
			case !sent:
				v.add("garbled", "%s took %q, which nobody sent", agent, text)
			case takers[text] != "":
				v.add("doubled", "%s took %q, and so did %s", takers[text], text, agent)
			case e.letters[n].to != agent: // a role's message that was given back may be overtaken
			case n < last:
				v.add("out of order", "%s took %q after %q", agent, text, e.letters[last].text)
			default:
				last = n
			}
			takers[text] = agent
		}
	}
	return takers
}

// excuse is a blow as it fell on one agent, which has one message at a time.
type excuse struct {
	blow  int
	agent string
}

// excused finds a fault for a message that is not answered: for one that failed or is cut, a blow to its agent.
// The message was open then, or was the agent's next.
func (e evidence) excused(n int, spent map[excuse]bool) bool {
	l := e.letters[n]
	m := l.end.Load()
	for i, b := range e.blows {
		spoiled := m.Status == types.StatusFailed || m.Status == types.StatusDone
		fits := m.Status == types.StatusUnconfirmed || spoiled && slices.Contains(b.killed, m.Agent)
		met := slices.Contains(b.open, l) || n >= b.next && n < b.next+len(soakAgents)
		if used := (excuse{i, m.Agent}); fits && met && !spent[used] {
			spent[used] = true
			return true
		}
	}
	return false
}
