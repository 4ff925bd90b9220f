package waits

import (
	"fmt"
	"time"

	"crux/pkg/types"
)

// command returns the crux command that acts on an agent.
func command(verb, agent string) string { return "crux " + verb + " " + types.ShellWord(agent) }

// run words the advice to run a command.
func run(command, purpose string) string { return "run `" + command + "` to " + purpose }

// untilResume is a hold that `crux resume` lifts.
func untilResume(agent string, cause types.WaitCause, text string) *types.WaitsFor {
	return &types.WaitsFor{
		Cause: cause, Text: text, Person: true,
		Command: command("resume", agent), Advice: run(command("resume", agent), "continue"),
	}
}

// Paused is the hold after `crux pause`.
func Paused(agent string) *types.WaitsFor { return untilResume(agent, types.WaitPause, "paused") }

// Interrupted is the hold after an interrupt. message is the id of the message that a resume would cancel, or "".
func Interrupted(agent, message string, isPaused bool) *types.WaitsFor {
	w := untilResume(agent, types.WaitInterrupt, "held after an interrupt")
	if isPaused {
		w.Text = "paused, and " + w.Text
	}
	if message != "" {
		w.Advice = run(w.Command, "cancel "+message)
	}
	w.Advice = "type the next turn in its pane, or " + w.Advice
	return w
}

// Failing is the hold after the given number of failed turns in a row.
func Failing(agent string, turns int) *types.WaitsFor {
	return untilResume(agent, types.WaitFailures, fmt.Sprintf("held after %d failed turns in a row", turns))
}

// ContextFull is the hold on an agent whose conversation no longer fits its model.
func ContextFull(agent string) *types.WaitsFor {
	restart := command("restart", agent) + " --fresh"
	return &types.WaitsFor{
		Cause: types.WaitContext, Text: "held, as its conversation is too long for the model",
		Command: restart, Advice: run(restart, "start a new one"), Person: true,
	}
}

// BudgetSpent is the hold for the budget that text describes.
func BudgetSpent(text string) *types.WaitsFor {
	return &types.WaitsFor{
		Cause: types.WaitBudget, Text: text, Person: true,
		Command: "crux reload", Advice: "raise it and run `crux reload`",
	}
}

// Limited is the hold until a usage limit ends.
func Limited(until time.Time) *types.WaitsFor {
	return &types.WaitsFor{Cause: types.WaitLimit, Text: "parked until " + until.Local().Format("Jan 2 15:04:05")}
}

// AccountTrial is the hold while another agent of the same account finds out whether its limit has ended.
func AccountTrial(other string) *types.WaitsFor {
	return &types.WaitsFor{Cause: types.WaitLimit, Text: "waits while " + other + " tries the account first"}
}

// Reserved is the hold while crux does the work that text describes in the agent's worktree.
func Reserved(text string) *types.WaitsFor { return &types.WaitsFor{Cause: types.WaitTask, Text: text} }
