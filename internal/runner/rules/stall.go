package rules

import (
	"cmp"
	"time"

	"crux/internal/runner"
)

// An agent has stalled if it cannot take a message, waits for no person and no limit, and has shown no progress
// for stall_timeout. The rules only report that, in Status.StalledAt.
//
// Hooks report progress as it happens. Only once they fall silent does the runner check for the other
// kinds, which progress.go tells from an agent's animations.

const (
	// stopTimeout is how long an interrupt may take to end a stalled turn.
	stopTimeout = 30 * time.Second
	// maxCheckInterval is the longest time between two checks of a silent agent.
	maxCheckInterval = 5 * time.Second
	// checksPerPeriod and measurementsPerPeriod say how often, in one stall_timeout of silence,
	// the runner at least checks the agent, and how often it also measures its Effort.
	checksPerPeriod       = 8
	measurementsPerPeriod = 4
)

// stallWatch is the watch for a stall in one turn, or in the time between two.
type stallWatch struct {
	turn *turn
	// isOn says that a stall is possible now.
	isOn bool
	// excusedSince is since when the agent has waited for a person or a limit; 0 if it does not.
	excusedSince time.Duration
	// wasInterrupted says that the turn was told to stop while it was stalled.
	wasInterrupted bool
	// quietSince is the time of the last progress, or of the last stall.
	quietSince time.Duration
	checkedAt  time.Duration
	// shown is nil until the first check.
	shown *shownProgress
	// effort is the last measurement. measuredAt is 0 if there is none.
	effort     Effort
	measuredAt time.Duration
}

// trackStall puts the stall, if there is one, into the agent's next status. isExcused
// says that the agent waits for a person or a limit.
func (a *Agent) trackStall(next *runner.Status, isExcused bool) {
	w := &a.stall
	var excusedSince time.Duration
	if isExcused {
		excusedSince = cmp.Or(w.excusedSince, a.now)
	}
	// A half-drawn screen can look like a draft or a dialog, so only an excuse that lasts starts the period again.
	hasLastingExcuse := isExcused && a.hasElapsed(excusedSince, a.checkInterval())
	isOn := a.settings.Config.StallTimeout > 0 && next.Obstacle != "" && !hasLastingExcuse
	switch {
	case w.turn != a.Turn || !isOn:
		*w = stallWatch{turn: a.Turn}
		a.noteProgress()
	case !w.isOn:
		w.restartClock(a.now) // after an adoption, a stall in the journal still stands
	}
	w.isOn = isOn
	w.excusedSince = excusedSince
	if a.isStalled() && a.Turn != nil && a.Turn.ShouldStop && !w.wasInterrupted {
		w.wasInterrupted = true
		w.shown = nil // the echo of the interrupt is no progress
		w.restartClock(a.now)
	}
	if isOn {
		// The runner's clock needs a step each second to tell a wait from a machine that slept.
		a.StepBy(min(max(a.nextCheckAt(), a.now+MinPollInterval), a.now+MaxPollInterval))
	}
	next.StalledAt = a.StalledAt
	if a.isStalled() && a.Turn != nil && !isExcused {
		next.NeedsPerson = false
	}
}

func (a *Agent) isStalled() bool { return !a.StalledAt.IsZero() }

// noteProgress records that the agent has just made progress.
func (a *Agent) noteProgress() {
	a.StalledAt = time.Time{}
	a.stall.restartClock(a.now)
}

func (w *stallWatch) restartClock(now time.Duration) {
	w.quietSince = now
	w.checkedAt = now
	w.measuredAt = 0
}

// stallPeriod returns how long the agent may go without progress.
func (a *Agent) stallPeriod() time.Duration {
	if a.stall.wasInterrupted {
		return min(a.settings.Config.StallTimeout, stopTimeout)
	}
	return a.settings.Config.StallTimeout
}

func (a *Agent) checkInterval() time.Duration {
	return min(a.stallPeriod()/checksPerPeriod, maxCheckInterval)
}

func (a *Agent) nextCheckAt() time.Duration {
	return min(a.stall.checkedAt+a.checkInterval(), a.stall.quietSince+a.stallPeriod())
}

// NeedsProgressCheck reports whether the runner has to call HandleProgressCheck before the machine's next Step.
func (a *Agent) NeedsProgressCheck() bool {
	return a.stall.isOn && a.stall.excusedSince == 0 && a.stallPeriod() > 0 && a.now >= a.nextCheckAt()
}

// HandleProgressCheck takes a check of a silent agent, and decides whether it has stalled.
// It calls measure, which is costly, only after a good part of stall_timeout without progress.
func (a *Agent) HandleProgressCheck(check ProgressCheck, measure func() Effort) {
	w := &a.stall
	w.checkedAt = a.now
	// What the first check finds may have been there since before the stall.
	isOld := w.shown == nil && a.isStalled()
	if w.shown == nil {
		w.shown = &shownProgress{}
	}
	hasNews := w.shown.update(check)
	if hasNews && !isOld || check.AwaitsTeam {
		a.noteProgress()
		return
	}
	period := a.stallPeriod()
	isOver := a.hasElapsed(w.quietSince, period)
	if !isOver && !a.hasElapsed(max(w.quietSince, w.measuredAt), period/measurementsPerPeriod) {
		return
	}
	effort := measure()
	switch {
	case w.measuredAt > 0 && effort.showsWork(w.effort, a.now-w.measuredAt):
		a.noteProgress()
	case isOver:
		a.StalledAt = a.wall.UTC().Round(0) // as it comes back from JSON, so that copies compare equal
		w.quietSince = a.now
	}
	w.effort = effort
	w.measuredAt = a.now
}
