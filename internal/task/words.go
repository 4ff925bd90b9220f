package task

import (
	"cmp"
	"fmt"
	"strings"

	"crux/internal/clip"
	"crux/internal/store"
	"crux/pkg/types"
)

// This file has what crux says to agents about tasks, and reads what they say.

// What an agent can report. wordNone stands for one that could have, and did not.
const (
	wordDone       = "done"
	wordNeedsInput = "needs_input"
	wordPass       = "pass"
	wordChanges    = "changes"
	wordNone       = "none"
)

// The most that is passed on of an agent's words and of a diff, in bytes.
const (
	maxNote = 32 << 10
	maxDiff = 200 << 10
)

const reminder = "crux adds: your turn ended without a report. Call report_task now: with done if the task is finished, or with needs_input and your question."

// briefFor returns the next message for a task's agent. One that lacks the task's
// conversation is told all again.
func briefFor(t *store.Task, agent Member) string {
	var parts []string
	knows, next := t.Progress.Knows, t.Progress.Next
	if agent.Plain && strings.HasPrefix(next, "crux adds:") {
		next = oneLine(next)
	}
	if !agent.Plain && !knows {
		parts = append(parts, fmt.Sprintf("crux adds: this is task %s. Your working folder is a git worktree of your own, on the branch %s; stay in both. "+
			"crux commits what you leave uncommitted, runs the project's checks, and merges. If you have crux's tool report_task, "+
			"call it before you end your turn: with done, or with needs_input and your question. The task:", t.ID, t.Branch))
	}
	if !knows || next == "" {
		parts = append(parts, t.Text)
	}
	if next != "" && !knows && !agent.Plain {
		parts = append(parts, "crux adds: work on this has begun, and is in your folder. The latest on it:")
	}
	if next != "" {
		parts = append(parts, next)
	}
	return strings.Join(parts, "\n")
}

// oneLine fits a text on a terminal's line, with its start and its end. A program that
// reads lines would take each line of a gate's output for a prompt, and might run it.
func oneLine(text string) string {
	const start, end = 250, 750
	if text = strings.Join(strings.Fields(text), " "); len(text) <= start+end {
		return text
	}
	return clip.Text(text, start) + strings.ToValidUTF8(text[len(text)-end:], "")
}

func reviewFor(t *store.Task, reviewer Member, dir, diff string) string {
	how := "Change nothing. End your answer with a line that holds only your verdict, the word pass or the word changes; above it, say what must change."
	if !reviewer.Plain {
		how += " If you have crux's tool report_task, give the verdict there too."
	}
	if dir != "" {
		how += "\nIts commit is checked out in " + dir
	}
	if t.Progress.Objections != "" {
		how += "\nThe last review asked for changes, which its author has since worked on:\n" + t.Progress.Objections
	}
	if len(diff) > maxDiff {
		diff = clip.Text(diff, maxDiff) + fmt.Sprintf("\n`git diff %s...%s` shows all of it.", t.Base, t.Branch)
	}
	return fmt.Sprintf("crux adds: review task %s, by your teammate %q, on the branch %s. %s\nThe task:\n%s\nThe diff:\n%s",
		t.ID, t.Agent, t.Branch, how, t.Text, strings.TrimRight(strings.ToValidUTF8(diff, "?"), "\n"))
}

func resolve(conflicts []string) string {
	return "Resolve the conflict markers in " + strings.Join(conflicts, ", ") + "; crux then concludes the merge."
}

// goOn names a person's choices for a task that has stopped short of its end.
func goOn(t *store.Task) string {
	return fmt.Sprintf("; `crux task merge %s` takes it as it is, and `crux task retry %[1]s TEXT` sends it back", t.ID)
}

// quoting adds another's words to a sentence, so that they stand apart also on one line.
func quoting(label, words string) string {
	if words == "" {
		return ""
	}
	return ".\n" + label + ": " + words
}

// trailer names the task in the message of its commit.
const trailer = "Crux-Task: "

func commitMessage(t store.Task) string {
	text := types.Printable(strings.TrimSpace(t.Text))
	subject, _, _ := strings.Cut(text, "\n")
	if subject = clip.Text(subject, 72); subject != text {
		subject += "\n\n" + clip.Text(text, 4<<10)
	}
	return fmt.Sprintf("%s\n\n%s\nCrux-Agent: %s\n", cmp.Or(subject, t.ID), trailer+t.ID, t.Agent)
}

// isQuestion reports a reply whose last words ask something.
func isQuestion(reply string) bool {
	reply = strings.TrimRight(reply, " \t\r\n*_`\")")
	return strings.HasSuffix(reply, "?") || strings.HasSuffix(reply, "？")
}

func headline(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return clip.Text(strings.TrimSuffix(line, ":"), 300)
}
