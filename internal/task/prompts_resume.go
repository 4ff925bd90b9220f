package task

import (
	"fmt"
	"strings"

	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

// What an agent is told of why a turn was cut off.
const (
	afterExit             = "Your program was stopped in the middle of this task."
	afterFullConversation = "Your last conversation about this task became too long."
	afterTimeout          = "Your last turn was stopped, as it had reached its time limit."
	afterHandOver         = "Another agent began this task, and could not go on."
	afterStall            = "Your turn showed no progress for %s, so it was stopped. " +
		"If a command hung, do not wait for it again: give it a time limit, or run it in the background."
)

// nothingDone is the WorkSoFar of a task that has changed no file.
const nothingDone = "none"

// maxListedFiles limits the files that a prompt lists as the work so far.
const maxListedFiles = 100

// describeWork lists the files that a task has changed since the commit start.
func describeWork(start string, files []string) string {
	if len(files) == 0 {
		return nothingDone
	}
	return fmt.Sprintf("The work so far is in your folder, and may be half done: %s. `git diff %.12s` shows it.",
		types.EscapeHidden(listAtMost(files, maxListedFiles)), start)
}

// resumePrompt tells an agent to go on with a task whose turn was cut off. If its conversation does not
// have the task, the message has the task's text and the work so far.
func resumePrompt(t *store.Task, agent Member, work config.Work) string {
	p := t.Progress
	if agent.IsInterpreter {
		return t.Text
	}
	var parts []string
	note := "crux adds: go on with task " + t.ID + " where it stopped. " + p.CutOff
	// Claude Code forgets a prompt that is interrupted before the model's first word.
	mayHaveForgotten := p.Stalls > 0 && !agent.IsRegexPlugin
	latest := latestPrompt(p)
	if !remembersTask(t, agent) || mayHaveForgotten {
		latest = withFeedback(t, latest)
		if !agent.IsRegexPlugin {
			parts = append(parts, taskIntroduction(t, agent, work))
		}
		parts = append(parts, taskText(t, agent))
		if p.WorkSoFar == nothingDone && p.LastPrompt+p.NextPrompt == "" {
			return strings.Join(parts, "\n")
		}
	}
	if p.WorkSoFar != "" && p.WorkSoFar != nothingDone {
		note += " " + p.WorkSoFar
	}
	if latest != "" {
		note += " The latest on it:\n" + latest
	}
	if agent.IsRegexPlugin {
		note = joinLines(note)
	}
	return strings.Join(append(parts, note), "\n")
}

// latestPrompt returns what the agent was told beyond the task's text and has not dealt with, or is to be told now.
func latestPrompt(p store.Progress) string {
	return strings.TrimSpace(p.LastPrompt + "\n" + p.NextPrompt)
}

// remembersTask reports whether an agent's conversation has the task's text.
func remembersTask(t *store.Task, agent Member) bool {
	p := t.Progress
	return p.AgentHasContext && !p.NeedsTextResent && !p.WasWorkDeleted && !p.NeedsConversation && !agent.IsConversationNew
}
