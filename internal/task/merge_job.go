package task

import (
	"cmp"
	"context"

	"crux/internal/store"
	"crux/internal/task/worktree"
)

// passedChange returns the change that has passed the gates.
func passedChange(p store.Progress) worktree.Change {
	return worktree.Change{Start: cmp.Or(p.HeadParent, p.StartCommit), Head: p.HeadCommit}
}

// buildCandidate puts a task's change on top of the base, or of the candidate ahead of it.
func (j Job) buildCandidate(ctx context.Context, repo *worktree.Repo, reportWait waitFunc, r *Result) (err error) {
	t := j.task
	p := t.Progress
	change := passedChange(p)
	source := cmp.Or(p.SourceCommit, p.HeadCommit)
	if p.IsMergeRequested { // a person's merge takes the whole branch, with any commits of their own
		if source, err = j.branchTipOr(ctx, repo, source); err != nil {
			return err
		}
	}
	if source != p.SourceCommit || p.SettingsDigest != worktree.SettingsDigest(j.work) {
		reportWait(mergeQueueWait())
		r.check, err = j.checkChange(ctx, repo, worktreeTask(t), source)
		if err != nil || !r.check.hasPassed {
			return err
		}
		change = r.check.Change
	}
	r.candidate, err = repo.MakeCandidate(ctx, j.candidateTask(), change, p.Candidate.Ahead, j.work)
	isUnchecked := checkOfChange(&t) != "" && r.candidate.Commit != change.Head
	r.candidate.NeedsGates = r.candidate.NeedsGates || isUnchecked
	return err
}

// gateCandidate runs the gates on a task's candidate. If it is built on another, the gates of that one
// stand for the check of the base.
func (j Job) gateCandidate(ctx context.Context, repo *worktree.Repo, r *Result) (err error) {
	candidate := j.task.Progress.Candidate
	task := j.candidateTask()
	r.gates, err = repo.RunGates(ctx, task, candidate.Commit, j.work)
	if err == nil {
		err = j.addCheck(ctx, repo, task, candidate.Commit, &r.gates)
	}
	if err == nil && candidate.Ahead == "" {
		r.redBase, err = j.blameBase(ctx, repo, task, r.gates.Failure, j.task.Progress.SourceCommit, candidate.Commit+"^")
	}
	return err
}

func (j Job) candidateTask() worktree.Task {
	task := worktreeTask(j.task)
	task.IsConfined = task.IsConfined || j.task.Progress.Candidate.IsConfined
	return task
}

// branchTipOr returns the newest commit of the task's branch, or fallback if that has been deleted.
func (j Job) branchTipOr(ctx context.Context, repo *worktree.Repo, fallback string) (string, error) {
	tip, err := repo.Tip(ctx, j.task.Branch)
	return cmp.Or(tip, fallback), err
}
