package dash

import (
	"fmt"
	"time"

	"crux/internal/api"
)

// reactionTime is how long after a change a key may still be meant for what was there before.
const reactionTime = 750 * time.Millisecond

// keyTarget follows what one key would act on.
type keyTarget struct {
	// current is its target, and last the latest one that was not "".
	current, last string
	// replacedAt is when this target took another's place, unless a key of the person's did that.
	replacedAt time.Time
}

func (a keyTarget) track(target string, byKey bool) keyTarget {
	switch {
	case target == a.current:
	case byKey:
		return keyTarget{current: target, last: target}
	case target == "":
		a.current = ""
	case a.last == "" || a.last == target:
		a.current = target
		a.last = target
	default:
		return keyTarget{current: target, last: target, replacedAt: time.Now()}
	}
	return a
}

// trackKeyTargets covers the keys that act at once on something that can change by itself.
// The others act on a selection, which stays with its row, or ask first.
func (m *model) trackKeyTargets(byKey bool) {
	agent, ok := m.agent(m.current.selectedAgent())
	request := requestKey(m.selectedRequest())
	for key, target := range map[string]string{
		"a": request,
		"d": request,
		"i": agent.Message,
		"p": when(ok, fmt.Sprint(agent.Name, agent.Paused)),
	} {
		m.keyTargets[key] = m.keyTargets[key].track(target, byKey)
	}
}

// targetJustChanged reports that a key would act on something that the person has had no time to see.
func (m *model) targetJustChanged(key string) bool {
	target := m.keyTargets[key]
	return target.current != "" && time.Since(target.replacedAt) < reactionTime
}

// requestKey tells a request from every other, and from itself in other words.
func requestKey(request api.Approval) string { return request.ID + request.Summary }

// snapshot is something that a dialog is about, and that can change while the dialog is open.
type snapshot struct {
	name  string
	value string
	read  func() string
}

func takeSnapshot(name string, read func() string) *snapshot { return &snapshot{name, read(), read} }

// changed reports, once, that it is no longer what the person was shown. Nil never changes.
func (w *snapshot) changed() bool {
	if w == nil {
		return false
	}
	before := w.value
	w.value = w.read()
	return w.value != before
}
