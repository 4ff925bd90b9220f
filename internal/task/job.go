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
	// diffOnly says that the reviewer's machine gets none of the repository.
	diffOnly bool
	// interpreter says that the task's agent is one.
	interpreter bool
}

// news is what the task's agent is to be told before its work is checked, or "".
func (j Job) news(sealed worktree.Sealed) string {
	if j.interpreter {
		return ""
	}
	return untold(j.task, sealed)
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
	// interim says that the job is not over. waits is why it stands still, or nil as it goes on.
	interim bool
	waits   *types.WaitsFor

	// branch is the name for a new one.
	branch string
	begun  worktree.Begun
	// deleted says that the work of the task's earlier turns is gone with its branch.
	deleted bool
	sealed  worktree.Sealed
	// check is nil unless the job has checked the task's own change.
	check *check
	// diff is the change to review, and dir where its commit is checked out, if it is.
	diff, dir string
	// candidate is what would be the base's next commit, and failure a gate's on that.
	candidate worktree.Candidate
	failure   *worktree.Failure
}

// check is what became of the work at the commit source.
type check struct {
	worktree.Checked
	source    string
	conflicts []string
	links     []string
	// unwanted has what should have been left out of it.
	unwanted []string
	// unseen says that it is not what a person was shown.
	unseen bool
	passed bool
}

// Jobs returns the jobs that are due, the oldest task's first.
func (b *Board) Jobs() (jobs []Job) {
	// A try on a base that is about to move would be wasted.
	moving := slices.ContainsFunc(b.open, func(t *store.Task) bool {
		return (t.Progress.Step == signing || t.Progress.Step == landing) && !t.NeedsPerson
	})
	for _, t := range b.open {
		if t.Progress.Step == queued { // most of a long plan
			continue
		}
		job := Job{task: *t, work: b.Work}
		job.work.Base = t.Base
		switch t.Progress.Step {
		case preparing, checking:
			job.Place = "agent " + t.Agent
			job.interpreter = b.isInterpreter(t.Agent)
		case checkingOut:
			reviewer, _ := b.member(t.Reviewer)
			job.Place = "review " + t.Reviewer
			job.diffOnly = reviewer.Node != "" && !reviewer.Worktree
		case trying:
			if !moving {
				job.Place = "merge"
			}
		case collecting, signing, landing:
			job.Place = "task " + t.ID
		}
		if job.Place != "" && t.Progress.Until.IsZero() {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// Do does the job; peer is its Node. It tells of what it waits for in Results of their own.
func (j Job) Do(ctx context.Context, repo *worktree.Repo, peer Peer, meanwhile func(Result)) Result {
	r := Result{job: j}
	waits := func(w *types.WaitsFor) { meanwhile(Result{job: j, interim: true, waits: w}) }
	r.notices, r.err = repo.GuardBase(ctx, j.work.Base)
	if r.err == nil {
		r.err = j.do(ctx, repo, j.bench(repo, peer, waits), waits, &r)
	}
	if r.err != nil && ctx.Err() != nil {
		r.err = context.Canceled // a gate that crux has ended has not failed
	}
	return r
}

func (j Job) do(ctx context.Context, repo *worktree.Repo, bench bench, waits func(*types.WaitsFor), r *Result) (err error) {
	t, p := j.task, j.task.Progress
	switch p.Step {
	case collecting:
		r.sealed, err = bench.Seal(ctx, inRepository(t), true, j.work)
	case preparing:
		if t.Branch == "" {
			r.branch, err = repo.NewBranch(ctx, t.Agent, t.ID)
		} else {
			err = j.begin(ctx, repo, bench, r)
		}
	case checking:
		err = j.sealAndCheck(ctx, repo, bench, r)
	case checkingOut:
		err = j.checkOut(ctx, repo, bench, r)
	case trying:
		err = j.try(ctx, repo, waits, r)
	case signing:
		r.candidate.Commit, err = repo.Sign(ctx, t.Base, p.Landing)
	case landing:
		// Git must not be cut off in the user's checkout.
		err = repo.Land(context.WithoutCancel(ctx), t.Base, p.Landing, t.Branch, cmp.Or(p.Source, p.Head))
	}
	return err
}

func inRepository(t store.Task) worktree.Task {
	return worktree.Task{ID: t.ID, Agent: t.Agent, Branch: t.Branch, Start: t.Progress.Start}
}

func (j Job) begin(ctx context.Context, repo *worktree.Repo, bench bench, r *Result) error {
	t := j.task
	tip, err := repo.Tip(ctx, t.Branch)
	if err != nil {
		return err
	}
	r.begun, err = bench.Begin(ctx, inRepository(t), opening(t.Progress), j.work)
	empty := r.begun.Before == "" || r.begun.Before == r.begun.Start
	r.deleted = tip == "" && empty && t.Progress.Message != ""
	return err
}

func opening(p store.Progress) worktree.Opening {
	switch {
	case p.Fresh:
		return worktree.Fresh
	case p.Update:
		return worktree.Updated
	}
	return worktree.AsItIs
}

// sealAndCheck leaves the agent's worktree on the task's branch, unless the work passes.
func (j Job) sealAndCheck(ctx context.Context, repo *worktree.Repo, bench bench, r *Result) (err error) {
	task, done := inRepository(j.task), j.task.Progress.Word == wordDone
	if r.sealed, err = bench.Seal(ctx, task, done, j.work); err != nil || !done {
		return err
	}
	task.Start = r.sealed.Start
	if r.sealed.Head == "" {
		return fmt.Errorf("its branch %s has been deleted", task.Branch)
	}
	yielded, err := repo.Yielded(ctx, r.sealed.Change, j.task.Progress.Contested)
	r.sealed.LeftOut = append(r.sealed.LeftOut, yielded...)
	if err == nil && blockers(r.sealed.LeftOut) == nil && j.news(r.sealed) == "" {
		r.check, err = j.check(ctx, repo, task, r.sealed.Head)
	}
	if err == nil && r.check != nil && r.check.passed {
		return nil
	}
	_, again := bench.Seal(ctx, task, false, j.work)
	return cmp.Or(err, again)
}

// check makes one commit of the work at source, and runs the hooks and the gates on that.
func (j Job) check(ctx context.Context, repo *worktree.Repo, task worktree.Task, source string) (*check, error) {
	described, err := repo.Describe(ctx, task, source, j.work)
	if err != nil {
		return nil, err
	}
	p := j.task.Progress
	c := &check{source: source, conflicts: described.Conflicts, links: described.Links}
	c.Change = described.Change
	c.Empty = described.Empty
	c.unseen = p.Vouched && p.Shown != "" && p.Shown != described.Tree
	if p.Head != "" && p.Source == "" { // it has passed in a release that left nothing out
		c.unwanted, err = repo.Unwanted(ctx, described.Change)
	}
	if err != nil || c.Empty || c.unseen || len(c.conflicts)+len(c.links)+len(c.unwanted) > 0 {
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
	c.passed = err == nil && c.Failure == nil && !c.Empty
	return c, err
}

// checks names all that decides whether a change passes.
func checks(work config.Work) string {
	return project.Key(fmt.Sprintf("%q %q %v %t", work.Copy, work.Setup, work.Gates, work.Hooks))
}

func (j Job) checkOut(ctx context.Context, repo *worktree.Repo, bench bench, r *Result) error {
	t := j.task
	change, err := recorded(ctx, repo, t)
	if err != nil {
		return err
	}
	patch, err := repo.Diff(ctx, change)
	r.diff = string(patch.Text)
	if err == nil && !j.diffOnly {
		r.dir, err = bench.CheckOutForReview(ctx, t.Reviewer, t.Branch, change.Head, j.work)
	}
	return err
}

// recorded returns the change that has passed. A task from a store that kept no Start
// starts where its Head left the base.
func recorded(ctx context.Context, repo *worktree.Repo, t store.Task) (worktree.Change, error) {
	if t.Progress.Source != "" {
		return worktree.Change{Start: t.Progress.Start, Head: t.Progress.Head}, nil
	}
	described, err := repo.Describe(ctx, inRepository(t), t.Progress.Head, config.Work{Base: t.Base})
	return described.Change, err
}

// try puts a change on top of the base, and runs the gates if that gives other files.
func (j Job) try(ctx context.Context, repo *worktree.Repo, waits func(*types.WaitsFor), r *Result) (err error) {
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
	if source != p.Source || p.Checks != checks(j.work) {
		waits(inQueue())
		if r.check, err = j.check(ctx, repo, inRepository(t), source); err != nil || !r.check.passed {
			return err
		}
		change = r.check.Change
	}
	if r.candidate, err = repo.Propose(ctx, change, t.Base); err != nil || !r.candidate.Untried {
		return err
	}
	waits(inQueue())
	r.failure, err = repo.Gate(ctx, inRepository(t), r.candidate.Commit, j.work)
	return err
}
