package pane

import (
	"cmp"
	"time"

	"crux/internal/proc"
	"crux/internal/runner/rules"
	"crux/internal/tmux"
)

// checkProgress looks for progress in an agent that has been silent for a while, if the rules ask for that.
func (r *Runner) checkProgress(view tmux.View) {
	if !r.agent.NeedsProgressCheck() {
		return
	}
	check := rules.ProgressCheck{AwaitsTeam: r.host.Project.IsAgentWaiting(r.spec.Agent.Name)}
	if r.isLineProgram() {
		check.Screen = view.Screen
		check.History = view.History
	} else {
		check.Work = r.spec.Plugin.Work(view.Screen)
	}
	if info, err := r.dir.Stat(progressFile); err == nil {
		check.TouchedAt = info.ModTime()
	}
	r.agent.HandleProgressCheck(check, func() rules.Effort {
		return rules.Effort{CPU: r.commandsCPUTime(view), Tokens: r.tokensUsed(view)}
	})
}

// markStarted records when the agent has started. The processes that it has by then are its own, and not its commands.
func (r *Runner) markStarted() {
	if r.agent.HasStarted && r.agent.CommandsFrom == 0 {
		r.agent.CommandsFrom = proc.Now()
	}
}

// commandsCPUTime returns the processor time of the commands that the agent has run.
func (r *Runner) commandsCPUTime(view tmux.View) time.Duration {
	family := proc.Family{Root: view.PID, Mark: r.processMark()}
	return family.CPUTime(cmp.Or(r.agent.CommandsFrom, proc.Now()))
}

// tokensUsed returns the total of the tokens in the agent's conversation.
func (r *Runner) tokensUsed(view tmux.View) (total int64) {
	if m, ok := r.agent.Machine().(*rules.FullScreenMachine); ok {
		r.updateSession(m, view)
	}
	if r.agent.Session == "" {
		return 0
	}
	usage, _ := r.spec.Plugin.Usage(r.agent.Session, r.getenv) // a new conversation has none
	for _, tokens := range usage.Models {
		total += tokens.Total()
	}
	return total
}
