package task

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// This file has the prompts that agents get about tasks, and the phrases that those share with a task's detail.

// The limits for an agent's note and for a diff in a prompt.
const (
	maxNoteBytes = 32 << 10
	maxDiffBytes = 200 << 10
)

const reportReminder = "crux adds: your turn ended without a report. " +
	"Call report_task now: with done if the task is finished, or with needs_input and your question."

const verdictReminder = "crux adds: you gave a pass, and your answer can also be read as an objection. " +
	"If this can be merged as it is, answer with only the word pass. If not, say what must change, and end with the word changes."

// taskPrompt returns the next message for a task's agent. If the agent's conversation does not have the task,
// the message repeats it.
func taskPrompt(t *store.Task, agent Member, work config.Work) string {
	var parts []string
	p := t.Progress
	hasContext := remembersTask(t, agent)
	next := p.NextPrompt
	if !hasContext {
		next = withFeedback(t, next)
	}
	problem, isFromCrux := strings.CutPrefix(next, "crux adds: ")
	if isFromCrux && agent.IsRegexPlugin {
		switch {
		case p.WasWorkDeleted || agent.IsInterpreter:
			return taskText(t, agent)
		case !hasContext: // quote the task, since on a line of its own it would be done a second time
			quoted := strconv.Quote(types.Truncate(t.Text, 150))
			next = "crux adds: your folder has your work on the task " + quoted + "; " + problem
		}
		return joinLines(next)
	}
	if !agent.IsRegexPlugin && !hasContext {
		parts = append(parts, taskIntroduction(t, agent, work))
	}
	if !hasContext || next == "" {
		parts = append(parts, taskText(t, agent))
	}
	switch {
	case hasContext || agent.IsRegexPlugin:
	case p.WasWorkDeleted:
		parts = append(parts, "crux adds: the earlier work on this was deleted, so do all of it anew.")
	case next != "":
		parts = append(parts, "crux adds: work on this has begun, and is in your folder. The latest on it:")
	}
	if next != "" {
		parts = append(parts, next)
	}
	return strings.Join(parts, "\n")
}

// taskIntroduction returns what comes before a task's text, for an agent that is a model.
func taskIntroduction(t *store.Task, agent Member, work config.Work) string {
	if t.Run != nil {
		agent.DenyAfter = cmp.Or(agent.DenyAfter, t.Run.DenyAfter)
	}
	return fmt.Sprintf("crux adds: this is task %s. "+
		"Your working folder is a git worktree of your own, on the branch %s; stay in both. "+
		"%s If you have crux's tool report_task, "+
		"call it before you end your turn: with done and a commit_message in the style of the repository's `git log`, "+
		"or with needs_input and your question. %s %s%s%sThe task:",
		t.ID, t.Branch, describeWayOut(t), describeSurroundings(agent, work), describeOptions(t)+describeParts(t), describeChecklist(t), askForDescription(t))
}

func describeOptions(t *store.Task) string {
	return describeBase(t) + describeCheck(t) + describeScope(t)
}

// maxListedGates limits how much of the gates' commands a prompt holds, in bytes.
const maxListedGates = 2000

// describeSurroundings tells an agent what its work must pass, where it may write, and who can answer it.
func describeSurroundings(agent Member, work config.Work) string {
	var gates []string
	for _, gate := range work.Gates {
		gates = append(gates, "`"+strings.TrimSpace(gate.Run)+"`")
	}
	sentences := []string{"The project has no gates."}
	if gates != nil {
		sentences = []string{"The gates that your work must pass: " + types.Truncate(strings.Join(gates, ", "), maxListedGates) + ".", oldTestsRule}
	}
	sentences = append(sentences, "For a server, use the ten ports from $CRUX_PORT on, which are yours alone. "+
		"After the task, crux ends what you have left running; do not start that again.")
	if agent.Sandbox {
		places := []string{"your worktree", "$TMPDIR"}
		if agent.Node == "" { // a node has its own list
			places = append(places, work.Writable...)
		}
		sentences = append(sentences, "Your commands run unasked in a sandbox, and can write only "+strings.Join(places, ", ")+
			" and the toolchains' caches. git's own folder is read-only: status, diff, log and show work, "+
			"but add, commit, checkout, stash, merge and push do not. crux does the committing and the merging. "+
			"Use plain mv and rm, and restore a file with `git cat-file --filters HEAD:./FILE >FILE`.")
	}
	if agent.DenyAfter > 0 {
		return strings.Join(append(sentences, "Nobody may be there to answer, so decide what you can by yourself, and say what you decided."), " ")
	}
	return strings.Join(append(sentences, "A person answers questions, and the task waits until they do."), " ")
}

// joinLines fits a text on one line of a terminal, keeping its start and its end. A program that reads lines
// would take each line of a gate's output for a prompt, and might run it.
func joinLines(text string) string {
	const start, end = 250, 750
	text = strings.Join(strings.Fields(text), " ")
	if len(text) <= start+end {
		return text
	}
	return types.Truncate(text, start) + strings.ToValidUTF8(text[len(text)-end:], "")
}

func reviewPrompt(t *store.Task, reviewer Member, dir, diff string) string {
	if t.Progress.IsStandInReview && reviewer.IsRegexPlugin {
		return shortOldTestsPrompt(t)
	}
	instructions := "Change nothing. End your answer with a line that holds only your verdict, the word pass or the word changes; " +
		"above it, say what must change."
	if !reviewer.IsRegexPlugin {
		instructions += " If you have crux's tool report_task, give the verdict there too."
	}
	if dir != "" {
		instructions += "\nIts commit is checked out in " + dir
	}
	if t.Progress.RequestedChanges != "" {
		instructions += "\nThe last review asked for changes, which its author has since worked on:\n" + t.Progress.RequestedChanges
	}
	instructions += describeOldTestsRun(t)
	if !t.Progress.IsStandInReview {
		instructions += describeFeedback(t) + describePassedCheck(t) + describeOutOfScope(t) + describeFlakyRun(t)
	}
	diff = withOldTestsFirst(t, diff)
	if len(diff) > maxDiffBytes {
		diff = types.Truncate(diff, maxDiffBytes) + "\n`" + taskCommand("diff", t) + "` shows all of it."
	}
	author := fmt.Sprintf("your teammate %q", t.Agent)
	if reviewer.Name == t.Agent {
		author = "another conversation"
	}
	return fmt.Sprintf("crux adds: review task %s, by %s, on the branch %s. %s\nThe task:\n%s\nThe diff:\n%s",
		t.ID, author, t.Branch, instructions, taskText(t, reviewer), strings.TrimRight(strings.ToValidUTF8(diff, "?"), "\n"))
}

func resolveInstruction(conflicts []string) string {
	return "Resolve the conflict markers in " + strings.Join(conflicts, ", ") + "."
}

// describeConflicts tells an agent about the conflicts from merging the base into its branch.
func describeConflicts(prepared worktree.BeginResult) string {
	var sentences []string
	if len(prepared.WithMarkers) > 0 {
		sentences = append(sentences, resolveInstruction(prepared.WithMarkers)+" crux has committed them as they are.")
	}
	hasMarkers := func(path string) bool { return slices.Contains(prepared.WithMarkers, path) }
	others := slices.DeleteFunc(slices.Clone(prepared.Conflicts), hasMarkers)
	if len(others) > 0 {
		sentences = append(sentences, fmt.Sprintf("The conflict in %s has no markers, so the base's side has stayed. "+
			"Your side is in commit %.12s: bring back what the task needs.",
			strings.Join(others, ", "), prepared.Before))
	}
	return strings.Join(sentences, " ")
}

const (
	markerSizeHint    = " If they are a file's proper text, give that file conflict-marker-size=32 in .gitattributes."
	commitMessageHint = "\nGive another message: as commit_message of report_task or, if git lets you commit, in a commit of your own."
)

// describeGateFailure describes the failure of a gate, the setup command or a commit hook.
func describeGateFailure(t *store.Task, f worktree.Failure, mask func(string) string) string {
	text := fmt.Sprintf("the gate %q failed%s:\n%s\nThe whole log: `%s --gates`, or the tool task_log.",
		f.Gate, mask(f.RefusalNote()), mask(f.Output), taskCommand("log", t))
	if f.Gate == checkName(t) {
		text += "\nThat is the task's own check: `" + mask(t.Check) + "`."
	}
	if len(t.LeftOut) > 0 {
		text += "\nIt ran on the commit alone, which does not have " + listLeftOut(t.LeftOut) + "."
	}
	return text
}

func listLeftOut(all []types.LeftOut) string { return types.ListLeftOut(all, 20, ", ") }

func exceptLeftOut(all []types.LeftOut) string {
	if len(all) == 0 {
		return ""
	}
	return " but " + listLeftOut(all) + ", which no commit takes"
}

// leftOutPrompt tells an agent what its commit leaves out, and which of its work crux has merged back into
// the task's branch. It returns "" if there is nothing to tell.
func leftOutPrompt(leftOut []types.LeftOut, rejoined string) string {
	var sentences []string
	if len(leftOut) > 0 {
		sentences = append(sentences, "the task's commit leaves out "+listLeftOut(leftOut)+". "+
			"If the task needs one of them in the repository, and it is no real secret, name it in .gitignore after a !, as in `!/dist/`. "+
			"Stage a submodule, make a clone a submodule, bring back a stash or a branch, and write anew what is not in your folder.")
	}
	if rejoined != "" {
		sentences = append(sentences, fmt.Sprintf("you had left the task's branch at %.12s, and crux has joined that work with what you did since. "+
			"Remove what you had given up.", rejoined))
	}
	if sentences == nil {
		return ""
	}
	return "crux adds: " + strings.Join(sentences, " Also, ") + " If all is right, change nothing and report done again."
}

func describeSubmoduleWork(submodules []string) string {
	return "there is work inside the submodule " + strings.Join(submodules, ", ") + ", which is another repository. " +
		"Only a commit that its remote has can be merged here. Undo that work, or report needs_input if the task needs it"
}

func describeCommitsOnBase(t *store.Task, commits []string) string {
	var ids []string
	for _, commit := range commits {
		ids = append(ids, fmt.Sprintf("%.12s", commit))
	}
	return fmt.Sprintf("commits by %s are already on %s without being checked: %s; `git revert` takes them out",
		t.Agent, t.Base, strings.Join(ids, ", "))
}

// mergeOrRetryAdvice gives a person's choices for a task that has stopped before it passed.
func mergeOrRetryAdvice(t *store.Task) string {
	return fmt.Sprintf("`crux task merge %s` merges it as it is, and `crux task retry %[1]s TEXT` sends it back", t.ID)
}

// quote formats an agent's text for the end of a sentence, so that it stands apart even on one line.
func quote(label, text string) string {
	if text == "" {
		return ""
	}
	return ".\n" + label + ": " + text
}

// firstLine shortens a detail for an event or a notice.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return types.Truncate(strings.TrimSuffix(line, ":"), 300)
}
