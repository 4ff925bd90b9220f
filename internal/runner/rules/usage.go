package rules

import (
	"cmp"
	"time"
)

// LateWriteDelay is how long after a turn an agent may still be writing it to its transcript.
const LateWriteDelay = 1500 * time.Millisecond

// EndedTurn says which thread and message the tokens belong to that a conversation used up to a time.
type EndedTurn struct {
	Session, Thread, Message string
	At                       time.Time
	// Since is when the turn begins in the transcript. It is set only if a hook
	// reported the end, since the transcript may then not have the turn yet.
	Since time.Time
}

// TakeUsageRequest reports whether the rules have asked for the agent's usage to be read
// since the last call. If so, it also returns the turns that have ended meanwhile.
func (a *Agent) TakeUsageRequest() (ended []EndedTurn, isRequested bool) {
	if a.usageRequestedAt == 0 {
		return nil, false
	}
	ended = a.endedTurns
	a.endedTurns = nil
	a.usageRequestedAt = 0
	return ended, true
}

// CurrentTurn returns the thread and the message of the running turn, or else those of the last one.
func (a *Agent) CurrentTurn() (thread, message string) {
	if a.isInPhase(phaseRunning) {
		return a.turnThread(), a.Turn.ID
	}
	return a.lastEnded.Thread, a.lastEnded.Message
}

// turnThread returns the thread of the turn's message, or "" if it has none.
func (a *Agent) turnThread() string {
	if a.job == nil || a.Turn.ID == "" {
		return ""
	}
	return a.job.Message.Thread
}

func (a *Agent) requestUsage() { a.usageRequestedAt = a.now }

// requestTurnUsage asks for the usage of the current turn, which ended at the given time.
func (a *Agent) requestTurnUsage(at time.Time) {
	t := a.Turn
	ended := EndedTurn{Session: a.Session, Thread: a.turnThread(), Message: t.ID, At: at}
	switch {
	case t.HookOutcome == nil:
	case !t.IsByPerson:
		ended.Since = t.BeganAt
	case t.Prompt != "": // the agent wrote a person's prompt to its transcript before crux knew of it
		ended.Since = cmp.Or(a.lastEnded.At, t.BeganAt.Add(-LateWriteDelay))
	}
	a.endedTurns = append(a.endedTurns, ended)
	a.lastEnded = ended
	a.requestUsage()
}
