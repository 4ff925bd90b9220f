package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/worktree"
)

// landRetry is how often a merge that waits for the user's checkout looks at it again.
const landRetry = 2 * time.Second

// Job is a step that needs git or a gate, and so runs apart from the rules.
type Job struct {
	// Place is what the job needs for itself; one runs there at a time.
	Place string
	task  store.Task
	work  config.Work
	// diffOnly says that the reviewer's machine gets none of the repository.
	diffOnly bool
}

// Same reports whether two jobs are one step of one task.
func (j Job) Same(other Job) bool {
	return j.task.ID == other.task.ID && j.task.Progress.Steps == other.task.Progress.Steps
}

// Result is what a Job found.
type Result struct {
	job Job
	err error
	// head is the branch's, and commit what a try would make the base's next.
	head, commit string
	empty        bool
	conflicts    []string
	failure      *worktree.Failure
	// diff is the change to review, and dir where its commit is checked out, if it is.
	diff, dir string
	// waits is set if the job is not over: to why it stands still, or to "" as it goes on.
	waits *string
}

// Jobs returns the jobs that are due, the oldest task's first.
func (b *Board) Jobs() (jobs []Job) {
	// A try on a base that is about to move would be wasted.
	moving := slices.ContainsFunc(b.open, func(t *store.Task) bool { return t.Progress.Step == landing && !t.NeedsPerson })
	for _, t := range b.open {
		job := Job{task: *t, work: b.Work}
		switch job.work.Base = t.Base; t.Progress.Step {
		case preparing, checking:
			job.Place = "agent " + t.Agent
		case checkingOut:
			reviewer, _ := b.member(t.Reviewer)
			job.Place = "review " + t.Reviewer
			job.diffOnly = reviewer.Node != "" && !reviewer.Worktree
		case trying:
			job.Place = "merge"
		case landing:
			job.Place = "landing " + t.ID
		}
		if job.Place != "" && (!moving || t.Progress.Step != trying) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// Do does the job; peer is its Node. While it waits for that or for the user, it tells
// why in Results of their own.
func (j Job) Do(ctx context.Context, repo *worktree.Repo, peer Peer, meanwhile func(Result)) Result {
	t, r, bench := j.task, Result{job: j}, j.bench(repo, peer, meanwhile)
	switch t.Progress.Step {
	case preparing:
		r.conflicts, r.err = bench.Begin(ctx, t.Agent, t.Branch, t.Progress.Update, j.work)
	case checking:
		r.err = j.check(ctx, bench, &r)
	case checkingOut:
		r.diff, r.err = repo.DiffCommit(ctx, t.Base, t.Progress.Head)
		if r.err == nil && !j.diffOnly {
			r.dir, r.err = bench.CheckOutForReview(ctx, t.Reviewer, t.Branch, t.Progress.Head, j.work)
		}
	case trying:
		r.err = j.try(ctx, repo, &r)
	case landing:
		for ctx.Err() == nil {
			// Git must not be cut off in the user's checkout.
			r.err = repo.Land(context.WithoutCancel(ctx), t.Base, t.Progress.Landing, t.Branch, t.Progress.Head)
			if _, waits := errors.AsType[*worktree.InTheWay](r.err); !waits {
				return r
			}
			meanwhile(r)
			select {
			case <-ctx.Done():
			case <-time.After(landRetry):
			}
		}
	}
	if ctx.Err() != nil {
		r.err = context.Canceled // a gate that crux has ended has not failed
	}
	return r
}

func (j Job) check(ctx context.Context, bench bench, r *Result) error {
	t := j.task
	sealed, err := bench.Seal(ctx, t.Agent, t.Branch, commitMessage(t), j.work)
	if r.head, r.empty, r.conflicts = sealed.Head, sealed.Empty, sealed.Conflicts; err != nil || r.empty || len(r.conflicts) > 0 || t.Progress.Word != wordDone {
		return err
	}
	r.failure, err = bench.Check(ctx, t.Agent, j.work)
	return err
}

func (j Job) try(ctx context.Context, repo *worktree.Repo, r *Result) (err error) {
	// A person asks for the branch as they see it, with any commits of their own.
	if r.head = j.task.Progress.Head; j.task.Progress.Vouched {
		if r.head, err = repo.Tip(ctx, j.task.Branch); err != nil {
			return err
		}
	}
	tried, err := repo.Rehearse(ctx, r.head, commitMessage(j.task), j.work)
	r.commit, r.conflicts, r.failure = tried.Commit, tried.Conflicts, tried.Failure
	return err
}

// Apply takes a job's result, unless its task has moved on. mask takes secrets out
// of what a command has printed.
func (b *Board) Apply(r Result, mask func(string) string) {
	t, step := b.byID[r.job.task.ID], r.job.task.Progress.Step
	obstacle, waits := errors.AsType[*worktree.InTheWay](r.err)
	if r.failure != nil {
		r.failure.Output = mask(r.failure.Output)
	}
	switch {
	case step == landing && r.err == nil && t.Status != store.TaskMerged: // even if it was cancelled meanwhile
		t.Commit = r.job.task.Progress.Landing
		b.move(t, "", store.TaskMerged, "")
	case t.Progress.Steps != r.job.task.Progress.Steps || errors.Is(r.err, context.Canceled):
	case r.waits != nil && step == preparing:
		b.explain(t, cmp.Or(*r.waits, settingUp))
	case r.waits != nil:
		b.explain(t, *r.waits)
	case waits:
		if detail := "the merge waits: " + obstacle.Error(); detail != t.Detail {
			t.NeedsPerson = true
			b.explain(t, detail)
			b.announce(t)
		}
	case errors.Is(r.err, worktree.ErrMoved):
		b.move(t, trying, store.TaskPassed, inQueue)
	case r.err != nil:
		b.fail(t, mask(r.err.Error()))
	case step == preparing:
		b.prepared(t, r.conflicts)
	case step == checking:
		b.checked(t, r)
	case step == checkingOut:
		b.askReview(t, r.dir, r.diff)
	case len(r.conflicts) > 0:
		b.sendBack(t, queued, "it conflicts with "+t.Base+" in "+strings.Join(r.conflicts, ", "))
	case r.failure != nil:
		b.sendBack(t, queued, fmt.Sprintf("merged with %s as it is now, the gate %q failed:\n%s", t.Base, r.failure.Gate, r.failure.Output))
	default:
		t.Progress.Head, t.Progress.Landing = r.head, r.commit
		b.move(t, landing, store.TaskPassed, inQueue)
	}
}

func (b *Board) prepared(t *store.Task, conflicts []string) {
	p := &t.Progress
	if len(conflicts) > 0 {
		p.Next = strings.TrimSpace(p.Next + "\n" + resolve(conflicts))
	} else if p.Update && p.Next != "" {
		p.Next = strings.TrimSpace(p.Next + "\ncrux has merged " + t.Base + " into your branch.")
	}
	if p.Update = false; p.Vouched && p.Next == "" {
		p.Word = wordDone
		b.move(t, checking, store.TaskChecking, "")
	} else {
		b.move(t, briefing, store.TaskWorking, "")
	}
}

func (b *Board) checked(t *store.Task, r Result) {
	switch t.Progress.Head = r.head; {
	case t.Progress.Word == wordNeedsInput:
		b.askPerson(t, fmt.Sprintf("%s asks: %s\n`crux task retry %s ANSWER` goes on", t.Agent, t.Summary, t.ID))
	case t.Progress.Word != wordDone:
		b.askPerson(t, t.Agent+" has stopped without reporting it done"+goOn(t)+quoting("It said", t.Summary))
	case len(r.conflicts) > 0:
		b.sendBack(t, briefing, "a conflict is left. "+resolve(r.conflicts))
	case r.empty:
		b.askPerson(t, fmt.Sprintf("%s has changed nothing; `crux task retry %s TEXT` tells it more, or cancel the task%s", t.Agent, t.ID, quoting("It said", t.Summary)))
	case r.failure != nil:
		b.sendBack(t, briefing, fmt.Sprintf("the gate %q failed:\n%s", r.failure.Gate, r.failure.Output))
	case b.Work.Review != "" && !t.Progress.Vouched:
		b.queueReview(t)
	default:
		b.pass(t)
	}
}

// sendBack gives a fault to the task's agent, while it has retries left. One that
// the merge found is queued, since the base has to be merged into the worktree first.
func (b *Board) sendBack(t *store.Task, step, fault string) {
	p := &t.Progress
	// A person's word was for the work as it stood.
	if p.Update, p.Vouched = step == queued, false; t.Retries >= b.Work.Retries {
		b.fail(t, fault)
		return
	}
	t.Retries++
	p.Next = "crux adds: this cannot be merged yet, as " + fault
	b.move(t, step, store.TaskWorking, headline(fault))
}
