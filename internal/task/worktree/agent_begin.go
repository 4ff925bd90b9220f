package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"crux/internal/config"
)

// Opening is how a task's branch is to be when its agent gets it.
type Opening int

const (
	// AsItIs leaves the branch as it is.
	AsItIs Opening = iota
	// Fresh starts it from the base. Whatever a branch of that name holds is saved on another.
	Fresh
	// Updated applies its change onto the base as that is now.
	Updated
)

// Begun is a task that has its agent's worktree.
type Begun struct {
	// Start is where its change now starts, and Before its commit before any update.
	Start  string `json:"Start"`
	Before string `json:"Before"`
	// Conflicts are the files in which its change and the base's disagree, and Marked
	// those of them that have the markers of a merge.
	Conflicts []string `json:"Conflicts"`
	Marked    []string `json:"Marked"`
	// Aside has what had to be moved out of the worktree since the last Begin.
	Aside []Aside `json:"Aside"`
}

// Begin saves what is in an agent's worktree, checks out a task's branch there, and sets it up.
func (r *Repo) Begin(ctx context.Context, task Task, opening Opening, work config.Work) (Begun, error) {
	t, err := r.take(ctx, folder(task.Agent), work.Base)
	if err != nil {
		return Begun{}, err
	}
	defer t.unlock()
	if err := t.mayHave(ctx, task.Branch); err != nil {
		return Begun{}, err
	}
	if err := t.save(ctx, work.Base); err != nil {
		if _, refused := errors.AsType[Refused](err); refused && t.Branch == task.Branch && !t.Released && opening != Fresh {
			return Begun{Start: task.Start}, nil // its agent is told so, and can mend it
		}
		if err := t.clear(ctx, err, work.Base); err != nil {
			return Begun{}, fmt.Errorf("save the work in %s: %w", t.git.dir, err)
		}
	}
	if t.Branch == task.Branch && !t.Released {
		task.Start = t.From
	}
	change, begun, err := t.open(ctx, task, opening, work.Base)
	if err != nil {
		return begun, err
	}
	t.From = change.Start
	t.Stashes = r.stashes()
	if err := t.switchTo(ctx, task.Branch, change.Head); err != nil {
		return begun, err
	}
	failure, err := t.runSetup(ctx, task, work)
	if err != nil {
		return begun, err
	}
	// The task's own work may be what breaks the set-up, and only its agent can mend that.
	if failure != nil && change.Start == change.Head {
		return begun, fmt.Errorf("worktrees.setup failed in %s:\n%s", t.git.dir, failure.Output)
	}
	begun.Aside = t.Aside
	t.Aside = nil
	return begun, t.note()
}

// clear is startOver, after which the last snapshot is that of the worktree's files.
func (t *tree) clear(ctx context.Context, cause error, base string) error {
	if err := t.startOver(ctx, cause, base); err != nil {
		return err
	}
	return copyIndex(t.file("index"), t.scratchIndex)
}

// open returns the change that a task goes on from.
func (t *tree) open(ctx context.Context, task Task, opening Opening, base string) (Change, Begun, error) {
	tip, err := t.repo.baseTip(ctx, base)
	if err != nil {
		return Change{}, Begun{}, err
	}
	head, err := t.repo.Tip(ctx, task.Branch)
	if err == nil && head != "" && opening == Fresh {
		err = t.repo.shelve(ctx, t.name, head, task.Branch)
	}
	if err != nil || head == "" || opening == Fresh {
		return Change{tip, tip}, Begun{Start: tip}, err
	}
	change, err := t.repo.changeOf(ctx, task.Start, head, base)
	if err != nil {
		return Change{}, Begun{}, err
	}
	var conflicts []string
	if opening == Updated && change.Start != tip {
		if change, conflicts, err = t.update(ctx, change, tip, base); err != nil {
			return Change{}, Begun{}, err
		}
	}
	marked, err := t.repo.marked(ctx, change)
	conflicts = slices.Compact(slices.Sorted(slices.Values(append(conflicts, marked...))))
	return change, Begun{Start: change.Start, Before: head, Conflicts: conflicts, Marked: marked}, err
}

// update commits a change on top of the base's tip, with the markers of any conflict.
// A merge that was left open could be aborted, and Start would then be wrong.
func (t *tree) update(ctx context.Context, change Change, tip, base string) (Change, []string, error) {
	applied, err := t.repo.Apply(ctx, change, tip)
	if err != nil {
		return change, nil, err
	}
	onward, err := t.git.contains(ctx, tip, change.Start)
	if err != nil {
		return change, nil, err
	}
	message := t.ownMessage("Merge " + base)
	parents := []string{change.Head, tip}
	if !onward { // the branch's history has commits that the user has taken out of the base
		own, err := t.repo.AgentsMessage(ctx, change, base, "")
		if err != nil {
			return change, nil, err
		}
		message = cmp.Or(own, t.ownMessage("Move onto "+base))
		parents = []string{tip}
	}
	head, err := t.git.commit(ctx, applied.Tree, message, parents...)
	return Change{tip, head}, applied.Conflicts, err
}

// mayHave refuses a branch that is checked out elsewhere, whose files would fall behind it.
func (t *tree) mayHave(ctx context.Context, branch string) error {
	return t.repo.vacant(ctx, branch, t.git.dir)
}

func (r *Repo) vacant(ctx context.Context, branch, except string) error {
	dir, err := r.holder(ctx, branch, except)
	if dir != "" {
		return fmt.Errorf("%s is checked out in %s; switch to another branch there, and retry the task", branch, dir)
	}
	return err
}

// runSetup copies files into an agent's worktree and runs the set-up, and notes what that changed.
func (t *tree) runSetup(ctx context.Context, task Task, work config.Work) (*Failure, error) {
	if err := t.copyIn(ctx, work.Copy); err != nil || work.Setup == "" {
		return nil, err
	}
	if err := t.syncSubmodules(ctx); err != nil {
		return nil, err
	}
	before, err := t.git.run(ctx, "rev-parse", "HEAD^{tree}")
	if err != nil {
		return nil, err
	}
	if err := t.guard(before); err != nil {
		return nil, err
	}
	var failure *Failure
	run := func() { failure, err = t.run(ctx, task.ID, setupOf(work)) }
	if start, _ := t.git.find(ctx, t.From+"^{tree}"); start == before {
		run()
	} else if keepErr := t.repo.keepingHooks(ctx, run); keepErr != nil {
		err = keepErr
	}
	if err != nil {
		return nil, errors.Join(err, t.undo(context.WithoutCancel(ctx)))
	}
	after, err := t.snapshot(ctx, before)
	if err != nil {
		return nil, err
	}
	if t.Made, err = t.git.changes(ctx, before, after.tree); err != nil {
		return nil, err
	}
	t.attribute(after.loose, "")
	return failure, t.guard("")
}
