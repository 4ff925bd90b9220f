package pane

import (
	"time"

	"crux/internal/runner"
	"crux/internal/runner/rules"
	"crux/pkg/types"
)

const (
	// transcriptTimeout is how long an agent with a budget waits for a turn to be written to its transcript.
	transcriptTimeout      = 3 * time.Second
	transcriptPollInterval = 20 * time.Millisecond
)

// usageState is what a runner keeps between two readings of the agent's token usage.
type usageState struct {
	// unsettled holds the ended turns whose tokens may not all be in the transcript yet, oldest first.
	unsettled []rules.EndedTurn
	// rereadAt is when to read usage a second time, for what is written late; 0 for never.
	rereadAt time.Duration
}

// reportUsage reports the agent's usage if the rules have asked for it, and once more a
// little later. It comes before the report of a turn's end, so that a budget can hold the next turn.
func (r *Runner) reportUsage() {
	ended, isRequested := r.agent.TakeUsageRequest()
	isRereadDue := r.usage.rereadAt > 0 && r.usage.rereadAt <= r.agent.Now()
	if !isRequested && !isRereadDue {
		return
	}
	r.usage.rereadAt = 0
	r.usage.unsettled = append(r.usage.unsettled, ended...)
	thread, message := r.agent.CurrentTurn()
	if len(ended) > 0 {
		last := ended[len(ended)-1]
		thread = last.Thread
		message = last.Message
		r.awaitTranscript(last)
	}
	if r.agent.Session == "" {
		r.reportEndedTurns(types.Usage{})
		return
	}
	usage, _ := r.spec.Plugin.Usage(r.agent.Session, r.getenv) // a new conversation has none
	r.reportEndedTurns(usage)
	usage.Responses = nil
	r.send(runner.UsageTotal{Session: r.agent.Session, Thread: thread, Message: message, Usage: usage})
	if isRequested {
		r.usage.rereadAt = r.agent.Now() + rules.LateWriteDelay
	}
}

// awaitTranscript waits until the transcript has a turn that counts against a budget. Claude Code runs
// its hook before it writes the turn, and reporting the end starts other turns, also a teammate's.
func (r *Runner) awaitTranscript(t rules.EndedTurn) {
	if !r.spec.HasBudget || t.Since.IsZero() {
		return
	}
	deadline := time.Now().Add(transcriptTimeout)
	for time.Now().Before(deadline) {
		if _, ok := r.spec.Plugin.TurnSince(t.Session, t.Since, r.getenv); ok {
			return
		}
		time.Sleep(transcriptPollInterval)
	}
}

// reportEndedTurns reports the totals as of each unsettled turn's end, so that tokens which
// were written late go to the right thread. current is the usage of the current conversation.
func (r *Runner) reportEndedTurns(current types.Usage) {
	var unsettled []rules.EndedTurn
	for _, t := range r.usage.unsettled {
		usage := current
		if t.Session != r.agent.Session {
			usage, _ = r.spec.Plugin.Usage(t.Session, r.getenv)
		}
		models, hasLater := totalsAt(usage.Responses, t.At)
		if len(models) > 0 {
			totals := types.Usage{Models: models, Context: current.Context, Window: current.Window}
			r.send(runner.UsageTotal{Session: t.Session, Thread: t.Thread, Message: t.Message, Usage: totals})
		}
		if !hasLater && r.agent.Wall().Sub(t.At) < rules.LateWriteDelay {
			unsettled = append(unsettled, t)
		}
	}
	r.usage.unsettled = unsettled
}

// totalsAt adds up the tokens of the responses until a time, and reports whether there is a later response.
func totalsAt(responses []types.Response, at time.Time) (models map[string]types.Tokens, hasLater bool) {
	models = map[string]types.Tokens{}
	for _, response := range responses {
		if response.Time.After(at) {
			hasLater = true
		} else {
			models[response.Model] = models[response.Model].Plus(response.Tokens)
		}
	}
	return models, hasLater
}
