package dash

import (
	"fmt"
	"time"

	"crux/internal/api"
)

// reaction is how long after a change a key may still be meant for what was there before.
const reaction = 750 * time.Millisecond

// aim follows what one key would act on.
type aim struct {
	// now is its target, and last the latest one that was not "".
	now, last string
	// replaced is when this target took another's place, unless a key of the person's did that.
	replaced time.Time
}

func (a aim) track(target string, byKey bool) aim {
	switch {
	case target == a.now:
	case byKey:
		return aim{now: target, last: target}
	case target == "":
		a.now = ""
	case a.last == "" || a.last == target:
		a.now = target
		a.last = target
	default:
		return aim{now: target, last: target, replaced: time.Now()}
	}
	return a
}

// trackAims covers the keys that act at once on something that can change by itself.
// The others act on a selection, which stays with its row, or ask first.
func (m *model) trackAims(byKey bool) {
	agent, there := m.agent(m.current.subject())
	request := wording(m.request())
	for key, target := range map[string]string{
		"a": request,
		"d": request,
		"i": agent.Message,
		"p": when(there, fmt.Sprint(agent.Name, agent.Paused)),
	} {
		m.aims[key] = m.aims[key].track(target, byKey)
	}
}

// mayBeMisaimed reports that a key would act on something that the person has had no time to see.
func (m *model) mayBeMisaimed(key string) bool {
	aim := m.aims[key]
	return aim.now != "" && time.Since(aim.replaced) < reaction
}

// wording tells a request from every other, and from itself in other words.
func wording(request api.Approval) string { return request.ID + request.Summary }

// watched is something that a dialog is about, and that can change while the dialog is open.
type watched struct {
	name string
	seen string
	read func() string
}

func watch(name string, read func() string) *watched { return &watched{name, read(), read} }

// changed reports, once, that it is no longer what the person was shown. Nil never changes.
func (w *watched) changed() bool {
	if w == nil {
		return false
	}
	before := w.seen
	w.seen = w.read()
	return w.seen != before
}
