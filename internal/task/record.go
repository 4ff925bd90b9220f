package task

import (
	"context"
	"slices"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// A task keeps only its latest state. What a later step overwrites is recorded here, for the task's story.

// maxEarlierMerges bounds the record of a task that is done anew every night.
const maxEarlierMerges = 30

// statChange counts the lines of the work that a job has checked. It returns nil if there is none, or if git
// fails: no task stops for the sake of its story.
func (j Job) statChange(ctx context.Context, repo *worktree.Repo, r Result) *types.DiffStat {
	var change worktree.Change
	switch {
	case r.check != nil:
		change = r.check.Change
	case j.task.Progress.Step == stepRunningGates:
		change = r.committed.Change
	}
	if r.err != nil || change.Head == "" {
		return nil
	}
	stat, err := repo.Stat(ctx, change)
	if err != nil {
		return nil
	}
	return &stat
}

func (b *Board) logChange(t *store.Task, stat *types.DiffStat) {
	b.team.Log(types.Event{Kind: types.EventChange, ID: t.ID, Agent: t.Agent, Change: stat})
}

// logReview records how a reviewer's turn has ended. verdict is "" if it gave none.
func (b *Board) logReview(t *store.Task, m types.Message, verdict, notes string) {
	b.team.Log(types.Event{
		Kind: types.EventReview, ID: t.ID, Agent: m.Agent, Answer: verdict, Detail: b.team.Redact(m.Agent, notes),
	})
}

// logNewText records that a task's text is about to be replaced.
func (b *Board) logNewText(t *store.Task, text string) {
	if t.Text == "" {
		return
	}
	excerpt := func(text string) string { return types.Truncate(b.team.Redact(t.Agent, text), maxNoteBytes) }
	b.team.Log(types.Event{Kind: types.EventText, ID: t.ID, Detail: excerpt(text), Was: excerpt(t.Text)})
}

// rememberMerge keeps the commit of a task that is about to be done anew.
func rememberMerge(t *store.Task) {
	if t.Status != types.TaskMerged || t.Commit == "" {
		return
	}
	merge := store.EarlierMerge{
		Time: t.Updated, Title: t.Title, Agent: t.Agent, Commit: t.Commit, PR: t.PR, Risks: ExplainRisks(*t),
	}
	earlier := t.Progress.EarlierMerges
	t.Progress.EarlierMerges = append(slices.Clone(earlier[max(len(earlier)+1-maxEarlierMerges, 0):]), merge)
}

// TaskAffectedBy returns the task whose worktree an agent uses in a turn that belongs to no task, such as
// one that a person has typed, or "". thread is that of the turn's message, if it has one.
func (b *Board) TaskAffectedBy(agent, thread string) string {
	t := b.lastInWorktree[agent]
	if t == nil || b.TaskInWorktree(agent) == nil && t.Status != types.TaskNeedsInput {
		return ""
	}
	if thread != "" && slices.ContainsFunc(b.tasks, func(other *store.Task) bool { return other.Thread == thread }) {
		return ""
	}
	return t.ID
}
