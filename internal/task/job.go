package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Job is a step that needs git or a gate, and so runs apart from the rules.
type Job struct {
	// Place is what the job needs for itself; one runs there at a time.
	Place string
	task  store.Task
	work  config.Work
	// isDiffOnly says that the reviewer's machine gets none of the repository.
	isDiffOnly bool
	// isInterpreter says that the task's agent is one.
	isInterpreter bool
}

// pendingCommitPrompt is what the task's agent is to be told before its work is checked, or "".
func (j Job) pendingCommitPrompt(committed worktree.Sealed) string {
	if j.isInterpreter {
		return ""
	}
	return untold(j.task, committed)
}

// Same reports whether two jobs are one step of one task.
func (j Job) Same(other Job) bool {
	return j.task.ID == other.task.ID && j.task.Progress.Steps == other.task.Progress.Steps
}

// Result is what a Job found.
type Result struct {
	job Job
	err error
	// notices are for a person, whatever becomes of the task.
	notices []string
	// isInterim says that the job is not over. waits is why it stands still, or nil as it goes on.
	isInterim bool
	waitsFor  *types.WaitsFor

	// branch is the name for a new one.
	branch   string
	prepared worktree.Begun
	// wasWorkDeleted says that the work of the task's earlier turns is gone with its branch.
	wasWorkDeleted bool
	committed      worktree.Sealed
	// check is nil unless the job has checked the task's own change.
	check *checkResult
	// diff is the change to review, and dir where its commit is checked out, if it is.
	diff, dir string
	// candidate is what would be the base's next commit, and failure a gate's on that.
	candidate worktree.Candidate
	failure   *worktree.Failure
}

// checkResult is what became of the work at the commit source.
type checkResult struct {
	worktree.Checked
	source        string
	conflicts     []string
	absoluteLinks []string
	// unwanted has what should have been left out of it.
	unwanted []string
	// differsFromShown says that it is not what a person was shown.
	differsFromShown bool
	hasPassed        bool
}

// Jobs returns the jobs that are due, the oldest task's first.
func (b *Board) Jobs() (jobs []Job) {
	// A try on a base that is about to move would be wasted.
	isBaseMoving := slices.ContainsFunc(b.open, func(t *store.Task) bool {
		return (t.Progress.Step == stepSigning || t.Progress.Step == stepLanding) && !t.NeedsPerson
	})
	for _, t := range b.open {
		if t.Progress.Step == stepQueued { // most of a long plan
			continue
		}
		job := Job{task: *t, work: b.Work}
		job.work.Base = t.Base
		switch t.Progress.Step {
		case stepPreparing, stepChecking:
			job.Place = "agent " + t.Agent
			job.isInterpreter = b.isInterpreter(t.Agent)
		case stepCheckingOut:
			reviewer, _ := b.findMember(t.Reviewer)
			job.Place = "review " + t.Reviewer
			job.isDiffOnly = reviewer.Node != "" && !reviewer.Worktree
		case stepTryingMerge:
			if !isBaseMoving {
				job.Place = "merge"
			}
		case stepCollecting, stepSigning, stepLanding:
			job.Place = "task " + t.ID
		}
		if job.Place != "" && t.Progress.Until.IsZero() {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// Do does the job; peer is its Node. It tells of what it waits for in Results of their own.
func (j Job) Do(ctx context.Context, repo *worktree.Repo, peer Peer, sendInterim func(Result)) Result {
	r := Result{job: j}
	reportWait := func(w *types.WaitsFor) { sendInterim(Result{job: j, isInterim: true, waitsFor: w}) }
	r.notices, r.err = repo.GuardBase(ctx, j.work.Base)
	if r.err == nil {
		r.err = j.runStep(ctx, repo, j.workspace(repo, peer, reportWait), reportWait, &r)
	}
	if r.err != nil && ctx.Err() != nil {
		r.err = context.Canceled // a gate that crux has ended has not failed
	}
	return r
}

func (j Job) runStep(ctx context.Context, repo *worktree.Repo, ws workspace, reportWait func(*types.WaitsFor), r *Result) (err error) {
	t, p := j.task, j.task.Progress
	switch p.Step {
	case stepCollecting:
		r.committed, err = ws.Seal(ctx, worktreeTask(t), true, j.work)
	case stepPreparing:
		if t.Branch == "" {
			r.branch, err = repo.NewBranch(ctx, t.Agent, t.ID)
		} else {
			err = j.prepareWorktree(ctx, repo, ws, r)
		}
	case stepChecking:
		err = j.commitAndCheck(ctx, repo, ws, r)
	case stepCheckingOut:
		err = j.checkOutForReview(ctx, repo, ws, r)
	case stepTryingMerge:
		err = j.tryMerge(ctx, repo, reportWait, r)
	case stepSigning:
		r.candidate.Commit, err = repo.Sign(ctx, t.Base, p.Landing)
	case stepLanding:
		// Git must not be cut off in the user's checkout.
		err = repo.Land(context.WithoutCancel(ctx), t.Base, p.Landing, t.Branch, cmp.Or(p.Source, p.Head))
	}
	return err
}

func worktreeTask(t store.Task) worktree.Task {
	return worktree.Task{ID: t.ID, Agent: t.Agent, Branch: t.Branch, Start: t.Progress.Start}
}

func (j Job) prepareWorktree(ctx context.Context, repo *worktree.Repo, ws workspace, r *Result) error {
	t := j.task
	tip, err := repo.Tip(ctx, t.Branch)
	if err != nil {
		return err
	}
	r.prepared, err = ws.Begin(ctx, worktreeTask(t), beginMode(t.Progress), j.work)
	empty := r.prepared.Before == "" || r.prepared.Before == r.prepared.Start
	r.wasWorkDeleted = tip == "" && empty && t.Progress.Message != ""
	return err
}

func beginMode(p store.Progress) worktree.Opening {
	switch {
	case p.Fresh:
		return worktree.Fresh
	case p.Update:
		return worktree.Updated
	}
	return worktree.AsItIs
}

// commitAndCheck leaves the agent's worktree on the task's branch, unless the work passes.
func (j Job) commitAndCheck(ctx context.Context, repo *worktree.Repo, ws workspace, r *Result) (err error) {
	task, done := worktreeTask(j.task), j.task.Progress.Word == reportDone
	if r.committed, err = ws.Seal(ctx, task, done, j.work); err != nil || !done {
		return err
	}
	task.Start = r.committed.Start
	if r.committed.Head == "" {
		return fmt.Errorf("its branch %s has been deleted", task.Branch)
	}
	yielded, err := repo.Yielded(ctx, r.committed.Change, j.task.Progress.Contested)
	r.committed.LeftOut = append(r.committed.LeftOut, yielded...)
	if err == nil && blockingPaths(r.committed.LeftOut) == nil && j.pendingCommitPrompt(r.committed) == "" {
		r.check, err = j.checkChange(ctx, repo, task, r.committed.Head)
	}
	if err == nil && r.check != nil && r.check.hasPassed {
		return nil
	}
	_, again := ws.Seal(ctx, task, false, j.work)
	return cmp.Or(err, again)
}

// checkChange makes one commit of the work at source, and runs the hooks and the gates on that.
func (j Job) checkChange(ctx context.Context, repo *worktree.Repo, task worktree.Task, source string) (*checkResult, error) {
	described, err := repo.Describe(ctx, task, source, j.work)
	if err != nil {
		return nil, err
	}
	p := j.task.Progress
	c := &checkResult{source: source, conflicts: described.Conflicts, absoluteLinks: described.Links}
	c.Change = described.Change
	c.Empty = described.Empty
	c.differsFromShown = p.Vouched && p.Shown != "" && p.Shown != described.Tree
	if p.Head != "" && p.Source == "" { // it has passed in a release that left nothing out
		c.unwanted, err = repo.Unwanted(ctx, described.Change)
	}
	if err != nil || c.Empty || c.differsFromShown || len(c.conflicts)+len(c.absoluteLinks)+len(c.unwanted) > 0 {
		return c, err
	}
	var own string
	if p.Head != "" && p.Source != "" { // it has passed before, and later commits are a person's
		own, err = repo.Message(ctx, p.Head)
	} else {
		own, err = repo.AgentsMessage(ctx, described.Change, j.work.Base, p.Refused)
	}
	if err != nil {
		return nil, err
	}
	c.Checked, err = repo.Check(ctx, task, described.Change, commitMessage(j.task, own), trailers(j.task), j.work)
	c.hasPassed = err == nil && c.Failure == nil && !c.Empty
	return c, err
}

// settingsDigest names all that decides whether a change passes.
func settingsDigest(work config.Work) string {
	return project.Key(fmt.Sprintf("%q %q %v %t", work.Copy, work.Setup, work.Gates, work.Hooks))
}

func (j Job) checkOutForReview(ctx context.Context, repo *worktree.Repo, ws workspace, r *Result) error {
	t := j.task
	change, err := recordedChange(ctx, repo, t)
	if err != nil {
		return err
	}
	patch, err := repo.Diff(ctx, change)
	r.diff = string(patch.Text)
	if err == nil && !j.isDiffOnly {
		r.dir, err = ws.CheckOutForReview(ctx, t.Reviewer, t.Branch, change.Head, j.work)
	}
	return err
}

// recordedChange returns the change that has passed. A task from a store that kept no Start
// starts where its Head left the base.
func recordedChange(ctx context.Context, repo *worktree.Repo, t store.Task) (worktree.Change, error) {
	if t.Progress.Source != "" {
		return worktree.Change{Start: t.Progress.Start, Head: t.Progress.Head}, nil
	}
	described, err := repo.Describe(ctx, worktreeTask(t), t.Progress.Head, config.Work{Base: t.Base})
	return described.Change, err
}

// tryMerge puts a change on top of the base, and runs the gates if that gives other files.
func (j Job) tryMerge(ctx context.Context, repo *worktree.Repo, reportWait func(*types.WaitsFor), r *Result) (err error) {
	t, p := j.task, j.task.Progress
	change := worktree.Change{Start: p.Start, Head: p.Head}
	source := cmp.Or(p.Source, p.Head)
	if p.Vouched { // a person asks for the branch as they see it, with any commits of their own
		tip, err := repo.Tip(ctx, t.Branch)
		if err != nil {
			return err
		}
		source = cmp.Or(tip, source)
	}
	if source != p.Source || p.Checks != settingsDigest(j.work) {
		reportWait(mergeQueueWait())
		if r.check, err = j.checkChange(ctx, repo, worktreeTask(t), source); err != nil || !r.check.hasPassed {
			return err
		}
		change = r.check.Change
	}
	if r.candidate, err = repo.Propose(ctx, change, t.Base); err != nil || !r.candidate.Untried {
		return err
	}
	reportWait(mergeQueueWait())
	r.failure, err = repo.Gate(ctx, worktreeTask(t), r.candidate.Commit, j.work)
	return err
}
