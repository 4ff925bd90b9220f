package pane

import (
	"slices"
	"strings"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// An agent can answer "started", and go on by itself when its subagent or its
// background command reports. The turn lasts until then, and the last answer counts.

const (
	// A command that may never end, such as a server, holds a turn only while the
	// agent's processes take busyShare of a core in each backgroundQuiet.
	backgroundQuiet = 30 * time.Second
	busyShare       = 0.05
	// longestBackground is how long any work holds a turn while the screen shows none.
	longestBackground = 30 * time.Minute
	// wakeTime is how long an agent may take to wake for work that has left its screen.
	wakeTime = 10 * time.Second
	// longestLateAnswer bounds a late answer in a notice, in bytes.
	longestLateAnswer = 500
)

// usageSample is the processor time that the agent's commands had used at some time.
type usageSample struct{ at, used time.Duration }

// noteBackground takes the list of what still runs as the agent answers.
func (m *fullScreenMachine) noteBackground(t *turn, tasks []plugins.BackgroundTask) {
	startedEarlier := func(task plugins.BackgroundTask) bool {
		return slices.Contains(m.Background, task.ID) && !t.awaits(task.ID)
	}
	t.Awaited = slices.DeleteFunc(slices.Clone(tasks), startedEarlier)
	t.Drawn = false
	t.Extended = t.Extended || len(t.Awaited) > 0
	m.Background = nil
	for _, task := range tasks {
		m.Background = append(m.Background, task.ID)
	}
	m.sample = usageSample{}
}

func (t *turn) awaits(id string) bool {
	return slices.ContainsFunc(t.Awaited, func(task plugins.BackgroundTask) bool { return task.ID == id })
}

// awaitsReport reports background work that is sure to end.
func (t *turn) awaitsReport() bool {
	return slices.ContainsFunc(t.Awaited, func(task plugins.BackgroundTask) bool { return !task.Endless })
}

// awaitBackground holds a turn that has answered, at an idle screen.
func (m *fullScreenMachine) awaitBackground() action {
	t := m.Turn
	switch {
	case t.Drawn && m.passed(m.stateSince, wakeTime):
		m.conclude(outcomeInterrupted, m.wall) // a person has stopped it, of which no hook tells
	case m.wall.Sub(t.EndedAt) >= longestBackground && m.passed(m.stateSince, longestBackground):
		t.Awaited = nil
		return action{verb: lookAgain}
	case !t.awaitsReport() && (m.sample.at == 0 || m.passed(m.sample.at, backgroundQuiet)):
		return action{verb: measure}
	}
	return action{}
}

// measured takes the processor time that the agent's commands have used.
func (m *fullScreenMachine) measured(used time.Duration) {
	last := m.sample
	m.sample = usageSample{at: m.now, used: used}
	if last.at > 0 && float64(used-last.used) < busyShare*float64(m.now-last.at) {
		m.Turn.Awaited = nil
	}
}

// reopen lets a turn that has answered go on.
func (m *fullScreenMachine) reopen() {
	t := m.Turn
	t.Began = t.EndedAt // from where the transcript is read, if no hook ends it
	t.Ended = nil
	t.Active = false
	m.stateSince = m.now
}

// tellLateAnswer passes on what the agent made of work that no turn waited for any more.
func (m *fullScreenMachine) tellLateAnswer(outcome plugins.Outcome) {
	if len(m.Background) > 0 && outcome.Reply != "" {
		text := "its background work reported after its message had ended, and it said: " + outcome.Cut.Mark(types.Truncate(outcome.Reply, longestLateAnswer))
		m.emit(runner.Notice{Cause: types.CauseOther, Text: text})
	}
}

// backgroundDetail says what a turn that has answered waits for, or "" if for nothing.
func (t *turn) backgroundDetail() string {
	if t == nil || t.Ended == nil || len(t.Awaited) == 0 {
		return ""
	}
	var names []string
	for _, task := range t.Awaited {
		names = append(names, task.Description)
	}
	return "waiting for its background work: " + strings.Join(names, ", ")
}
