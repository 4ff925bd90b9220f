package task

import (
	"cmp"
	"context"
	"fmt"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Job is a step that needs git or a gate, and so runs outside the supervisor's loop.
type Job struct {
	// Resource names what the job needs for itself. Only one job for each resource runs at a time.
	Resource string
	// task is a copy, from the moment at which the job was handed out.
	task store.Task
	work config.Work
	// isDiffOnly is true if the reviewer's node gets only the diff, and none of the repository.
	isDiffOnly bool
	// isInterpreter is true if the task's agent is an interpreter.
	isInterpreter bool
	// isLastAttempt is true if a failure of its own would end the task.
	isLastAttempt bool
	// isBaseCheckDue is true if it is time to run the gates on a red base again.
	isBaseCheckDue bool
	// givenFiles are the files of the task or, for a part, of its whole: an agent cannot exempt its own work from the old tests.
	givenFiles []string
	// mergedOtherwise is the work that the task needs, if that went by pull request and this one does not, or the reverse.
	mergedOtherwise []worktree.MergedTask
	// shouldRebase has the task's change checked on top of the base's newest commit.
	shouldRebase bool

	// isLook is true for a look at the task's pull request, which is none of its steps.
	isLook bool
	forge  Forge
	// parentHead and parentNumber are those of the pull request that the task is stacked on, and
	// mergedCommits the merges whose work it needs.
	parentHead    string
	parentNumber  int
	mergedCommits []string

	// toRevert is the work that a revert undoes.
	toRevert []worktree.RevertTarget
}

// IsSameStep reports whether two jobs are the same step of the same task.
func (j Job) IsSameStep(other Job) bool {
	return j.task.ID == other.task.ID && j.task.Progress.StepCount == other.task.Progress.StepCount && j.isLook == other.isLook
}

// Result is what a Job returns. Which fields are set depends on the job's step.
type Result struct {
	job Job
	err error
	// notices are logged for a person, even if the task has moved on.
	notices []string
	// isInterim is true if the job is still running. waitsFor then says why it is stuck, or is nil once it continues.
	isInterim bool
	waitsFor  *types.WaitsFor

	// branch is the name for a task that has no branch yet.
	branch   string
	prepared worktree.BeginResult
	// template is the pull request template at the task's start.
	template string
	// wasWorkDeleted is true if the task's branch was deleted, with the work of its earlier turns.
	wasWorkDeleted bool
	committed      worktree.CommitResult
	// changedFiles are the files that the committed work changes.
	changedFiles []string
	// stat counts the lines of the work that the job has checked, or is nil.
	stat *types.DiffStat
	// check is nil unless the job has checked the task's own change.
	check *checkResult
	// inverse is the change of a revert, and commitMessage the last message that was tried for it.
	inverse       worktree.Inverse
	commitMessage string
	// diff is the change to review. dir is where its commit is checked out, or "".
	diff, dir string
	// candidate would be the base's next commit. gates is how it fared in the gates, if they ran.
	candidate worktree.Candidate
	gates     worktree.GateResult
	// redBase is set if the base has the failure of gates too.
	redBase *redBase
	// base is what was seen of a red base. Unless wasBaseChecked, only its Tip is set.
	base           worktree.BaseVerdict
	wasBaseChecked bool

	// remote is nil unless the job has seen the task's branch on the remote.
	remote *worktree.RemoteBranch
	// message is that of the commit that was checked. lastNumber is for store.Proposal.After.
	message    string
	lastNumber int
	// inBaseAt is the target's newest commit, if that has the task's change already.
	inBaseAt string
	pull     pullRequest
	feedback feedback
}

// Jobs returns the jobs that are due, starting with the oldest task's.
func (b *Board) Jobs() (jobs []Job) {
	isWatched := map[string]bool{}
	for _, t := range b.open {
		if t.Progress.Step == stepQueued { // most tasks of a long plan, so skip the copy
			continue
		}
		job := b.jobFor(t)
		switch t.Progress.Step {
		case stepPreparing, stepListingWork, stepRunningGates:
			job.Resource = "agent " + t.Agent
		case stepPreparingReview:
			reviewer, _ := b.findMember(t.Reviewer)
			job.Resource = "review " + t.Reviewer
			job.isDiffOnly = reviewer.Node != "" && !reviewer.Worktree
		case stepRedBase:
			if !isWatched[job.work.Base] {
				job.Resource = "base " + job.work.Base
				job.isBaseCheckDue = !t.Progress.RedBase.NextCheck.After(b.now())
			}
			isWatched[job.work.Base] = true
		case stepReverting:
			job.Resource = "task " + t.ID
			job.toRevert = b.worksToRevert(t)
		case stepRechecking, stepUpdating: // a whole plan may have waited, so only a few are checked at once
			job.Resource = fmt.Sprint("recheck ", t.Progress.Seq%int64(max(b.Work.ParallelMerges, 1)))
		case stepCollecting, stepTryingMerge, stepGatingMerge, stepSigning, stepLanding, stepPushing:
			job.Resource = "task " + t.ID
		case stepAwaitingParts:
			if b.isCheckOfWholeDue(t) {
				job.Resource = "task " + t.ID
			}
		case stepOpening:
			job.Resource = "pull requests"
		}
		if job.Resource != "" && t.Progress.WaitUntil.IsZero() {
			jobs = append(jobs, job)
		}
	}
	if look, isDue := b.lookJob(); isDue {
		jobs = append(jobs, look)
	}
	return jobs
}

func (b *Board) jobFor(t *store.Task) Job {
	job := Job{task: *t, work: b.Work, isInterpreter: b.isInterpreter(t.Agent), isLastAttempt: b.isLastAttempt(t)}
	job.work.Base = BaseRef(t)
	job.task.Progress.IsConfined = b.isConfined(t)
	job.forge = b.Forge
	job.givenFiles = b.rootOf(t).Files
	if t.Progress.Step == stepPreparing && t.Progress.NeedsBranch {
		job.mergedOtherwise = b.mergedOtherwise(t)
	}
	if parent := b.byID[t.StackedOn]; parent != nil {
		job.parentHead = parent.Progress.Proposal.Remote.Head
		job.parentNumber = parent.Progress.Proposal.Number
		if t.Progress.Step == stepPreparing {
			job.mergedCommits = b.mergedCommits(t)
		}
	}
	return job
}

// Do runs the job. peer is the node that Node names, if any. If the job has to wait, it says why through
// sendInterim.
func (j Job) Do(ctx context.Context, repo *worktree.Repo, peer Peer, sendInterim func(Result)) Result {
	r := Result{job: j}
	reportWait := func(w *types.WaitsFor) { sendInterim(Result{job: j, isInterim: true, waitsFor: w}) }
	if j.task.ByPR {
		r.err = j.fetchForStep(ctx, repo, &r)
	} else {
		r.notices, r.err = repo.GuardBase(ctx, j.work.Base)
	}
	if r.err == nil {
		r.err = j.runStep(ctx, repo, j.workspace(repo, peer, reportWait), reportWait, &r)
	}
	r.stat = j.statChange(ctx, repo, r)
	if r.err != nil && ctx.Err() != nil {
		r.err = context.Canceled // a gate that crux has stopped has not failed
	}
	return r
}

func (j Job) runStep(ctx context.Context, repo *worktree.Repo, ws workspace, reportWait waitFunc, r *Result) (err error) {
	t := j.task
	p := t.Progress
	if j.isLook {
		return j.look(ctx, repo, r)
	}
	switch p.Step {
	case stepCollecting:
		r.committed, err = ws.CommitWork(ctx, worktreeTask(t), true, j.work)
	case stepPreparing:
		if t.Branch == "" {
			r.branch, err = repo.NewBranchName(ctx, t.Agent, t.ID)
		} else {
			err = j.prepareWorktree(ctx, repo, ws, r)
		}
	case stepListingWork:
		err = j.listWork(ctx, repo, ws, r)
	case stepRunningGates:
		err = j.commitAndCheck(ctx, repo, ws, r)
	case stepReverting:
		err = j.revertAndCheck(ctx, repo, r)
	case stepPreparingReview:
		err = j.checkOutForReview(ctx, repo, ws, r)
	case stepRedBase:
		err = j.watchBase(ctx, repo, r)
	case stepRechecking:
		j.shouldRebase = true
		r.check, err = j.checkChange(ctx, repo, worktreeTask(t), p.RedBase.Source)
	case stepTryingMerge:
		err = j.buildCandidate(ctx, repo, reportWait, r)
	case stepGatingMerge:
		err = j.gateCandidate(ctx, repo, r)
	case stepUpdating:
		err = j.prepareToPush(ctx, repo, r)
	case stepPushing:
		err = j.push(ctx, repo, r)
	case stepOpening:
		err = j.openPullRequest(ctx, repo, r)
	case stepAwaitingParts:
		err = j.checkWhole(ctx, repo, r)
	case stepSigning:
		r.candidate.Commit, err = repo.Sign(ctx, t.Base, p.MergeCommit)
	case stepLanding:
		// git must not be interrupted in the user's checkout.
		err = repo.Land(context.WithoutCancel(ctx), t.Base, p.MergeCommit, t.Branch, cmp.Or(p.SourceCommit, p.HeadCommit))
	}
	return err
}

func worktreeTask(t store.Task) worktree.Task {
	return worktree.Task{ID: t.ID, Agent: t.Agent, Branch: t.Branch, Start: t.Progress.StartCommit, IsConfined: t.Progress.IsConfined}
}

func (j Job) prepareWorktree(ctx context.Context, repo *worktree.Repo, ws workspace, r *Result) error {
	t := j.task
	if err := j.checkNeededWork(ctx, repo); err != nil {
		return err
	}
	tip, err := repo.Tip(ctx, t.Branch)
	if err != nil {
		return err
	}
	r.prepared, err = ws.Begin(ctx, worktreeTask(t), beginMode(t.Progress), j.work)
	isEmpty := r.prepared.Before == "" || r.prepared.Before == r.prepared.Start
	r.wasWorkDeleted = tip == "" && isEmpty && t.Progress.AwaitedMessage != ""
	err = j.excuseSetup(ctx, repo, r.prepared.Start, err)
	if err == nil && t.ByPR && t.PR == "" {
		r.template, err = readTemplate(ctx, repo, r.prepared.Start)
	}
	return err
}

func beginMode(p store.Progress) worktree.BeginMode {
	switch {
	case p.NeedsBranch:
		return worktree.ResetBranch
	case p.NeedsBaseMerge:
		return worktree.UpdateBranch
	}
	return worktree.KeepBranch
}

func (j Job) checkOutForReview(ctx context.Context, repo *worktree.Repo, ws workspace, r *Result) error {
	t := j.task
	change, err := recordedChange(ctx, repo, t)
	if err != nil {
		return err
	}
	patch, err := repo.Diff(ctx, change)
	if err != nil {
		return err
	}
	r.diff = string(patch.Text)
	if !j.isDiffOnly {
		r.dir, err = ws.CheckOutForReview(ctx, t.Reviewer, t.Branch, change.Head, j.work)
	}
	return err
}

// recordedChange returns the change that has passed. An earlier release stored no start for it, so such a
// change starts where its head left the base.
func recordedChange(ctx context.Context, repo *worktree.Repo, t store.Task) (worktree.Change, error) {
	if t.Progress.SourceCommit != "" {
		return passedChange(t.Progress), nil
	}
	described, err := repo.Describe(ctx, worktreeTask(t), t.Progress.HeadCommit, config.Work{Base: t.Base})
	return described.Change, err
}
