package pane

import (
	"cmp"
	"time"

	"crux/internal/runner"
	"crux/internal/tmux"
	"crux/pkg/types"
	"crux/plugins"
)

const (
	// LateWriteDelay is how long after a turn an agent may still be writing its record of it.
	LateWriteDelay = 1500 * time.Millisecond
	// transcriptTimeout is how long a budget waits for that record.
	transcriptTimeout = 3 * time.Second
)

// endedTurn says whose the tokens are that a conversation used up to a time.
type endedTurn struct {
	session, thread string
	at              time.Time
	// since is from when the record has the turn. It is set if only a hook told of the end.
	since time.Time
}

// updateSession follows an agent without hooks to its current conversation.
func (r *Runner) updateSession(view tmux.View) {
	if r.kinds.HasHooks {
		return
	}
	probe := plugins.Probe{Getenv: r.getenv, Workdir: r.config.Workdir, PID: view.PID, Screen: view.Screen, Session: r.Session}
	if !r.isFree() && !r.Turn.IsByPerson {
		probe.SenderLine = r.senderLine()
	}
	if session, ok := r.spec.Plugin.CurrentSession(probe); ok {
		r.Session = session
	}
}

// turnThread is the thread of the turn's message, or "" if it has none.
func (c *core) turnThread() string {
	if c.job == nil || c.Turn.ID == "" {
		return ""
	}
	return c.job.Message.Thread
}

// requestTurnUsage has the agent's usage read now, for a turn that ended at the given time.
func (c *core) requestTurnUsage(at time.Time) {
	ended := endedTurn{session: c.Session, thread: c.turnThread(), at: at}
	switch t := c.Turn; {
	case t.HookOutcome == nil:
	case !t.IsByPerson:
		ended.since = t.BeganAt
	case t.Prompt != "": // which the agent recorded before crux heard of it
		ended.since = cmp.Or(c.lastEnded.at, t.BeganAt.Add(-LateWriteDelay))
	}
	c.unsettled = append(c.unsettled, ended)
	c.lastEnded = ended
	c.justEnded = true
	c.usageRequestedAt = c.now
}

// reportUsage reports the agent's usage when that is due: ahead of the end of a turn,
// so that a budget holds the next one, and once more a little later.
func (r *Runner) reportUsage() {
	if r.usageRequestedAt == 0 || r.usageRequestedAt > r.now {
		return
	}
	again := r.usageRequestedAt != r.lateMeterAt
	r.usageRequestedAt = 0
	thread := r.lastEnded.thread
	if r.justEnded {
		r.awaitTranscript(r.lastEnded)
	} else if r.Turn != nil && r.Turn.Phase == phaseRunning {
		thread = r.turnThread()
	}
	r.justEnded = false
	if r.Session == "" {
		r.reportEndedTurns(types.Usage{})
		return
	}
	usage, _ := r.spec.Plugin.Usage(r.Session, r.getenv) // a new conversation has none
	r.reportEndedTurns(usage)
	usage.Responses = nil
	r.send(runner.Used{Session: r.Session, Thread: thread, Usage: usage})
	if again {
		r.lateMeterAt = r.now + LateWriteDelay
		r.usageRequestedAt = r.lateMeterAt
	}
}

// awaitTranscript keeps back the end of a turn that a budget has yet to count, since
// that end starts other turns, also a teammate's. Claude Code's hook comes before its write.
func (r *Runner) awaitTranscript(t endedTurn) {
	if !r.spec.Budgeted || t.since.IsZero() {
		return
	}
	for start := time.Now(); time.Since(start) < transcriptTimeout; time.Sleep(20 * time.Millisecond) {
		if _, written := r.spec.Plugin.TurnSince(t.session, t.since, r.getenv); written {
			return
		}
	}
}

// reportEndedTurns reports the totals as of each turn's end, so that what was written late goes
// to its own thread. current is the usage of the present conversation.
func (r *Runner) reportEndedTurns(current types.Usage) {
	var open []endedTurn
	for _, t := range r.unsettled {
		usage := current
		if t.session != r.Session {
			usage, _ = r.spec.Plugin.Usage(t.session, r.getenv)
		}
		models, overtaken := totalsAt(usage.Responses, t.at)
		if len(models) > 0 {
			r.send(runner.Used{Session: t.session, Thread: t.thread, Usage: types.Usage{Models: models, Context: current.Context, Window: current.Window}})
		}
		if !overtaken && r.wall.Sub(t.at) < LateWriteDelay {
			open = append(open, t)
		}
	}
	r.unsettled = open
}

// totalsAt adds up the responses until a time, and reports whether there is a later one.
func totalsAt(responses []types.Response, at time.Time) (models map[string]types.Tokens, later bool) {
	models = map[string]types.Tokens{}
	for _, response := range responses {
		if response.Time.After(at) {
			later = true
		} else {
			models[response.Model] = models[response.Model].Plus(response.Tokens)
		}
	}
	return models, later
}
