package dash

import (
	"fmt"
	"time"

	"crux/internal/api"
)

// reactionTime is how long after a change a key may still be meant for what was there before.
const reactionTime = 750 * time.Millisecond

// keyTarget is what a key would act on, such as a request or a turn. If that is replaced just before the key is
// pressed, the press is refused.
type keyTarget struct {
	// current is the target now, and last the latest one that was not "".
	current, last string
	// replacedAt is when current replaced another target. It is zero if the person's own key did that.
	replacedAt time.Time
}

func (t keyTarget) track(target string, byKey bool) keyTarget {
	switch {
	case target == t.current:
	case byKey:
		return keyTarget{current: target, last: target}
	case target == "":
		t.current = ""
	case t.last == "" || t.last == target:
		t.current = target
		t.last = target
	default:
		return keyTarget{current: target, last: target, replacedAt: time.Now()}
	}
	return t
}

// trackKeyTargets updates the targets of the keys that act at once on something that can change by itself. The
// other keys ask first, or act on a selection, which stays with its row.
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

// requestKey identifies a request together with its text, which can change under the same id.
func requestKey(request api.Approval) string { return request.ID + request.Summary }

// snapshot is the state of something that a dialog is about, which can change while the dialog is open.
type snapshot struct {
	name  string
	value string
	read  func() string
}

func takeSnapshot(name string, read func() string) *snapshot { return &snapshot{name, read(), read} }

// hasChanged reports whether the value differs from what the person was shown. A nil snapshot never changes.
func (s *snapshot) hasChanged() bool { return s != nil && s.read() != s.value }

// refresh notes that the person has been told of the current value.
func (s *snapshot) refresh() { s.value = s.read() }
