package task

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task/worktree"
)

// blameBase finds out whether under, the commit of the base beneath a task's work source, has the same failure as
// that work. It returns nil if there is no failure, or if the failure is the task's own.
func (j Job) blameBase(
	ctx context.Context, repo *worktree.Repo, task worktree.Task, f *worktree.Failure, source, under string,
) (*redBase, error) {
	if !j.couldBeTheBases(f) {
		return nil, nil
	}
	trust := worktree.Trust{Pass: baseTrust, Failure: baseTrust}
	// The base may have turned red with no commit since it passed, as when a service is down.
	// That costs a task one attempt at most, and never its last.
	if j.isLastAttempt || j.task.Retries > 0 {
		trust.Pass = 0
	}
	verdict, err := repo.JudgeBase(ctx, under, task.IsConfined, trust, j.work)
	if err != nil || verdict.FailedGate != f.Gate {
		return nil, err
	}
	return j.newRedBase(verdict, source, f.Output), nil
}

// newRedBase decides whether the agent gets a turn to mend the base. After the first, it does only while it
// gets further: it has changed its work, and the gate fails in other words.
func (j Job) newRedBase(verdict worktree.BaseVerdict, source, output string) *redBase {
	p := j.task.Progress
	last := p.Mending
	withoutNumbers := strings.Join(strings.FieldsFunc(output, unicode.IsDigit), "") // durations differ in each run
	next := store.Mending{Turns: last.Turns + 1, Source: source, Output: project.Key(withoutNumbers)}
	isFurther := last.Turns <= j.work.Retries && next.Source != last.Source && next.Output != last.Output
	// A person's merge is of the work as it is, so the agent gets no turn to change it.
	mayTell := (last.Turns == 0 || isFurther) && !p.IsMergeRequested && !j.isInterpreter
	return &redBase{BaseVerdict: verdict, digest: worktree.SettingsDigest(j.work), mending: next, shouldTell: mayTell && !verdict.HasMoved}
}

// couldBeTheBases reports whether a failure is worth a check of the base. A commit hook judges a change, which the
// base is not. No wait would mend what the sandbox refuses.
func (j Job) couldBeTheBases(f *worktree.Failure) bool {
	if f == nil || f.Refusal != "" || len(j.work.Gates) == 0 {
		return false
	}
	return f.Gate == worktree.SetupName || slices.ContainsFunc(j.work.Gates, func(g config.Gate) bool { return g.Name == f.Gate })
}

// excuseSetup drops Begin's error if that is a failure of the setup command that the base has in the pool
// too. The task then goes ahead, since it may be the one that mends the base.
func (j Job) excuseSetup(ctx context.Context, repo *worktree.Repo, start string, beginErr error) error {
	failed, isSetup := errors.AsType[*worktree.SetupError](beginErr)
	if !isSetup {
		return beginErr
	}
	j.isLastAttempt = true // the error would end the task
	red, err := j.blameBase(ctx, repo, worktreeTask(j.task), &failed.Failure, start, start)
	if err != nil || red != nil {
		return err
	}
	return beginErr
}

// watchBase looks whether a red base has moved. If it has not, and a check is due, it runs the gates there.
func (j Job) watchBase(ctx context.Context, repo *worktree.Repo, r *Result) (err error) {
	p := j.task.Progress
	r.base.Tip, err = repo.BaseTip(ctx, j.work.Base)
	if err != nil || !j.isBaseCheckDue || r.base.Tip != p.RedBase.Commit {
		return err
	}
	r.base, err = repo.JudgeBase(ctx, r.base.Tip, p.IsConfined, worktree.Trust{}, j.work)
	r.wasBaseChecked = true
	return err
}
