package rules

import (
	"slices"
	"strings"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// An agent can answer "started", and continue by itself when its subagent or its background
// command reports back. The turn lasts until then, and the last answer is the reply.

const (
	// A command that may never end, such as a server, keeps a turn open only while the
	// agent's processes use minBusyCPU of a core in each cpuSampleInterval.
	cpuSampleInterval = 30 * time.Second
	minBusyCPU        = 0.05
	// backgroundTimeout is how long any background work keeps a turn open while the screen shows none.
	backgroundTimeout = 30 * time.Minute
	// wakeTimeout is how long an agent may take to continue after background work has left its screen.
	wakeTimeout = 10 * time.Second
	// maxLateAnswer limits the length of a late answer in a notice, in bytes.
	maxLateAnswer = 500
)

// cpuSample is the processor time that the agent's commands had used at some time.
type cpuSample struct{ at, used time.Duration }

// recordBackground records the tasks that are still running as the agent answers.
func (m *FullScreenMachine) recordBackground(t *turn, tasks []plugins.BackgroundTask) {
	startedEarlier := func(task plugins.BackgroundTask) bool {
		return slices.Contains(m.BackgroundIDs, task.ID) && !t.awaitsTask(task.ID)
	}
	t.AwaitedTasks = slices.DeleteFunc(slices.Clone(tasks), startedEarlier)
	t.SawBackgroundWork = false
	t.MayContinue = t.MayContinue || len(t.AwaitedTasks) > 0
	m.BackgroundIDs = nil
	for _, task := range tasks {
		m.BackgroundIDs = append(m.BackgroundIDs, task.ID)
	}
	m.lastCPU = cpuSample{}
}

func (t *turn) awaitsTask(id string) bool {
	return slices.ContainsFunc(t.AwaitedTasks, func(task plugins.BackgroundTask) bool { return task.ID == id })
}

// awaitsFiniteTask reports whether the turn waits for background work that is sure to end.
func (t *turn) awaitsFiniteTask() bool {
	return slices.ContainsFunc(t.AwaitedTasks, func(task plugins.BackgroundTask) bool { return !task.Endless })
}

// awaitBackground keeps a turn open that has answered and has background work, while the screen is idle.
func (m *FullScreenMachine) awaitBackground() Action {
	t := m.Turn
	switch {
	case t.SawBackgroundWork && m.hasElapsed(m.stateSince, wakeTimeout):
		m.endTurn(outcomeInterrupted, m.wall) // a person has stopped the work, which no hook reports
	case m.wall.Sub(t.EndedAt) >= backgroundTimeout && m.hasElapsed(m.stateSince, backgroundTimeout):
		t.AwaitedTasks = nil
		return Action{Kind: StepAgain}
	case !t.awaitsFiniteTask() && (m.lastCPU.at == 0 || m.hasElapsed(m.lastCPU.at, cpuSampleInterval)):
		return Action{Kind: MeasureCPU}
	}
	return Action{}
}

// HandleCPUTime takes the result of MeasureCPU. The turn stops waiting for commands that have gone idle.
func (m *FullScreenMachine) HandleCPUTime(used time.Duration) {
	last := m.lastCPU
	m.lastCPU = cpuSample{at: m.now, used: used}
	if last.at > 0 && float64(used-last.used) < minBusyCPU*float64(m.now-last.at) {
		m.Turn.AwaitedTasks = nil
	}
}

// reopenTurn lets a turn continue after a hook has ended it.
func (m *FullScreenMachine) reopenTurn() {
	t := m.Turn
	t.BeganAt = t.EndedAt // if no hook ends the turn, the transcript is read from here
	t.HookOutcome = nil
	t.SawActivity = false
	m.stateSince = m.now
}

// notifyOfLateAnswer emits what the agent said about background work that no turn was waiting for any more.
func (m *FullScreenMachine) notifyOfLateAnswer(outcome plugins.Outcome) {
	if len(m.BackgroundIDs) > 0 && outcome.Reply != "" {
		reply := outcome.Cut.Mark(types.Truncate(outcome.Reply, maxLateAnswer))
		text := "its background work reported after its message had ended, and it said: " + reply
		m.Emit(runner.Notice{Cause: types.CauseOther, Text: text})
	}
}

// backgroundDetail describes the background work that the turn waits for, or returns "" if there is none.
func (t *turn) backgroundDetail() string {
	if t == nil || t.HookOutcome == nil || len(t.AwaitedTasks) == 0 {
		return ""
	}
	var names []string
	for _, task := range t.AwaitedTasks {
		names = append(names, task.Description)
	}
	return "waiting for its background work: " + strings.Join(names, ", ")
}
