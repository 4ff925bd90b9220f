package task

import (
	"cmp"
	"context"
	"strings"

	"crux/internal/store"
	"crux/internal/task/describe"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// taskTrailer names the task in its commit message.
const taskTrailer = worktree.TaskTrailer

func trailers(t store.Task) []string {
	if t.Agent == "" { // a revert may need none
		return []string{taskTrailer + t.ID}
	}
	return []string{taskTrailer + t.ID, "Crux-Agent: " + t.Agent}
}

// commitMessage returns the message for a task's commit. If the task is for an issue or a pull request, that
// closes no other issue. It closes the task's own unless the pull request does.
func commitMessage(t store.Task, agentMessage string) string {
	message := chooseMessage(t, agentMessage)
	switch {
	case t.ByPR:
		return describe.CloseOnly(message, t.Issue)
	case t.Issue != 0:
		return describe.WithClosing(describe.CloseOnly(message, t.Issue), t.Issue)
	}
	return message
}

// chooseMessage returns the message that the agent has reported. Failing that, it returns agentMessage, which
// comes from the agent's own commits, and failing that the task's own title and its text.
func chooseMessage(t store.Task, agentMessage string) string {
	message := strings.TrimSpace(types.StripControls(cmp.Or(t.Progress.CommitMessage, agentMessage)))
	if message != "" {
		return message
	}
	text := types.StripControls(strings.TrimSpace(t.Text))
	if t.Issue != 0 && t.Title != "" { // the discussion stays on the forge
		text = t.Title
	} else if title := ownTitle(&t); title != "" {
		return title + "\n\n" + types.Truncate(text, 4<<10)
	}
	subject, body, _ := strings.Cut(text, "\n")
	if short := types.Truncate(subject, 72); short != subject {
		subject = short
		body = text
	}
	return strings.TrimSpace(cmp.Or(subject, t.ID) + "\n\n" + types.Truncate(strings.TrimSpace(body), 4<<10))
}

// agentMessage returns the message that the agent's own commits give a change, or "".
func (j Job) agentMessage(ctx context.Context, repo *worktree.Repo, change worktree.Change) (string, error) {
	p := j.task.Progress
	if p.HeadCommit != "" && p.SourceCommit != "" { // it has passed before, so any later commits are a person's
		return repo.CommitMessage(ctx, p.HeadCommit)
	}
	change.Start = cmp.Or(p.Proposal.Remote.Source, change.Start) // a fix is a commit of its own
	message, err := repo.AgentCommitMessage(ctx, change, j.work.Base, p.RejectedCommit)
	return cmp.Or(message, p.Proposal.Message), err
}
