package task

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task/forge"
	"crux/pkg/types"
)

// The limits for one comment, and for all the comments of one round. The rest waits for the next.
const (
	maxCommentBytes  = 16 << 10
	maxCommentsBytes = 200 << 10
	maxFailuresShown = 10
	hunkLinesShown   = 8
)

// feedback is what is wrong with a pull request.
type feedback struct {
	// failures are all its failed checks and its conflict, whether or not the agent has been told.
	failures []failure
	// comments are those that the agent has not been given.
	comments []forge.Comment
	// checkedOutIn is where a person has the task's branch checked out, as to try it, or "".
	checkedOutIn string
}

func (f feedback) isEmpty() bool { return len(f.failures)+len(f.comments) == 0 }

// failure is a failed check or a conflict.
type failure struct {
	// key is the same each time that the same commit fails in the same way.
	key string
	// name completes "its pull request …", and details is the rest of what the agent is told.
	name, details string
	isConflict    bool
}

// handleFeedback sends what is new on a pull request back to the task's agent, or says why a person has to step in.
func (b *Board) handleFeedback(t *store.Task, f feedback, mask func(string) string) {
	p := &t.Progress.Proposal
	isNew := func(failed failure) bool { return !slices.Contains(p.ToldFailures, failed.key) }
	retry := taskCommand("retry", t)
	w := types.WaitsFor{Cause: types.WaitForge, Text: mask(f.summary()) + ": " + t.PR, Command: retry}
	switch {
	case f.isEmpty():
		b.setRestingWait(t)
		return
	case b.isInterpreter(t.Agent) || t.Agent == "" && !b.canGoToAgent(t):
		w.Command = ""
		w.Advice = "mend it on its branch, since its agent would run the words of others as commands"
	case len(f.comments) == 0 && !slices.ContainsFunc(f.failures, isNew):
		w.Advice = t.Agent + " was told, and has not mended it; `" + retry + " [TEXT]` sends it back again"
	case p.Rounds >= b.Work.Forge.Rounds:
		w.Advice = fmt.Sprintf("it has gone back to its agent %d times, which is forge.rounds; `%s` allows as many again", p.Rounds, retry)
	case f.checkedOutIn != "":
		w.Cause = types.WaitCheckout
		w.Command = ""
		w.Advice = "its agent needs " + t.Branch + ", so switch to another branch in " + f.checkedOutIn
	case b.isPastDeadline(t):
		b.waitForRun(t)
		return
	default:
		b.startRound(t, f, mask)
		return
	}
	b.waitForPerson(t, w)
}

// setRestingWait sets the wait of a proposed task whose own pull request is in order.
func (b *Board) setRestingWait(t *store.Task) {
	if parent := b.byID[t.StackedOn]; parent != nil && parent.Status == types.TaskCancelled {
		b.waitForPerson(t, stackWait(t, []*store.Task{parent}))
	} else {
		b.setWait(t, openWait(t))
	}
}

// startRound gives feedback to the task's agent. The fix gets all the attempts and reviews of a new task.
func (b *Board) startRound(t *store.Task, f feedback, mask func(string) string) {
	p := &t.Progress
	var parts []string
	p.Proposal.ToldFailures = nil
	for i, failed := range f.failures {
		p.Proposal.ToldFailures = append(p.Proposal.ToldFailures, failed.key)
		if i < maxFailuresShown {
			parts = append(parts, mask("It "+failed.name+"."+failed.details))
		}
	}
	size := 0
	for _, comment := range f.comments {
		text := describeComment(comment)
		size += len(text)
		if size > maxCommentsBytes {
			break
		}
		p.Proposal.ToldComments = append(slices.Clip(p.Proposal.ToldComments), commentKey(comment))
		parts = append(parts, text)
	}
	p.Proposal.Feedback = strings.TrimSpace(strings.Join(parts, "\n"))
	p.Proposal.Rounds++
	t.Retries = 0
	t.Rounds = 0
	b.logRemedy(t, types.RemedyFeedback, mask(f.summary()))
	b.returnToAgent(t, stepQueued, mask(f.summary()), withFeedback(t, ""))
	// Without a conflict the branch stays on its start, so that reviewers see the fix as one more commit.
	p.NeedsBaseMerge = slices.ContainsFunc(f.failures, func(failed failure) bool { return failed.isConflict })
}

const feedbackIntroduction = "crux adds: its pull request needs more work. Keep the commits of others. " +
	"Report done with a commit_message for this fix alone, and say what you left as it is, and why.\n"

// describeFeedback tells a reviewer what a fix of a pull request answers. It returns "" for any other work.
func describeFeedback(t *store.Task) string {
	if t.Progress.Proposal.Feedback == "" {
		return ""
	}
	return "\nIts pull request is open, and its author has since worked on this feedback, which is part of the task:\n" +
		types.Truncate(t.Progress.Proposal.Feedback, maxNoteBytes)
}

// withFeedback returns a prompt that has the feedback which has not been answered by a push yet. The forge is not
// asked for that again, so it must outlast a failure and a new conversation.
func withFeedback(t *store.Task, prompt string) string {
	open := t.Progress.Proposal.Feedback
	if strings.Contains(prompt, open) {
		return prompt
	}
	return strings.TrimSpace(feedbackIntroduction + open + "\n" + prompt)
}

// isAlreadyPushed reports whether the work that has passed is what the task's open pull request has.
func isAlreadyPushed(t *store.Task) bool {
	p := t.Progress
	return p.Proposal.IsOpen && p.SourceCommit == p.Proposal.Remote.Source
}

// summary names what is wrong on one line.
func (f feedback) summary() string {
	var parts []string
	for _, failed := range f.failures {
		parts = append(parts, failed.name)
	}
	var authors []string
	for _, comment := range f.comments {
		if !slices.Contains(authors, comment.Author) {
			authors = append(authors, comment.Author)
		}
	}
	if authors != nil {
		parts = append(parts, "has comments by "+listAtMost(authors, 3))
	}
	return "its pull request " + listAtMost(parts, 3)
}

// commentKey changes when a comment is edited, since it may then ask for something else.
func commentKey(c forge.Comment) string { return project.Key(c.ID + "\n" + c.Body) }

func describeComment(c forge.Comment) string {
	body := types.Truncate(strings.TrimSpace(c.Body), maxCommentBytes)
	switch {
	case c.Path != "":
		lines := strings.Split(strings.TrimRight(c.Hunk, "\n"), "\n")
		hunk := types.Truncate(strings.Join(lines[max(len(lines)-hunkLinesShown, 0):], "\n"), 2000)
		return fmt.Sprintf("%s comments on %s, line %d:\n%s\nThe diff up to that line:\n%s", c.Author, c.Path, c.Line, body, hunk)
	case c.RequestsChanges:
		return strings.TrimSuffix(c.Author+" asks for changes:\n"+body, ":\n")
	}
	return c.Author + " comments:\n" + body
}

// retryFeedback has a proposed task's pull request looked at again, as if its agent had not been told of any failure.
func (b *Board) retryFeedback(t *store.Task, who string) error {
	p := &t.Progress.Proposal
	if !t.NeedsPerson {
		return types.Invalidf("task %s is proposed, and nothing on its pull request waits for its agent; give a text that says what to change", t.ID)
	}
	countRetry(t, who)
	p.ToldFailures = nil
	p.NextLook = time.Time{}
	b.setWait(t, openWait(t))
	return nil
}
