package task

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// A task may name its own base. It then only waits for those that it comes after, whose work may be in another
// branch, as for a backport. A task that names none must find that work in the base that it gets.

// OwnBase returns the base that was named for a task, or "".
func OwnBase(t *store.Task) string {
	if t.Progress.Options.HasOwnBase {
		return t.Base
	}
	return ""
}

// mayChangeBase reports whether a task has no work that is built on its base.
func mayChangeBase(t *store.Task) bool { return t.Branch == "" || t.Status == types.TaskReverted }

// baseFor returns the base of a task that is to have the named one, or its default if that is "".
func (b *Board) baseFor(t *store.Task, named string) string {
	if named == "" && t.Progress.Options.HasOwnBase {
		return b.defaultBase(b.byID[t.Parent])
	}
	return cmp.Or(named, t.Base)
}

// defaultBase returns the base for a new task. parent is the task that it is a part of, or nil.
func (b *Board) defaultBase(parent *store.Task) string {
	if parent != nil {
		return parent.Base
	}
	return b.Work.Base
}

// BaseOfTurn returns the base for the tasks that someone adds now, during a turn in thread if that is an agent.
func (b *Board) BaseOfTurn(from, thread string) string {
	return b.defaultBase(b.taskOfTurn(from, thread))
}

// Bases returns the team's base, and those of the open tasks.
func (b *Board) Bases() []string {
	bases := []string{b.Work.Base}
	for _, t := range b.open {
		if !slices.Contains(bases, t.Base) {
			bases = append(bases, t.Base)
		}
	}
	return bases
}

// checkBasesBefore refuses a task that names no base, and comes after one that is yet to be merged into a base
// of its own. base is what such a task would get. CheckDependencies does the same for work that is merged.
func (b *Board) checkBasesBefore(planned []types.PlannedTask, base string) error {
	named := map[string]string{}
	for _, t := range b.tasks {
		if OwnBase(b.rootOf(t)) != "" || OwnBase(t) != "" {
			named[t.ID] = t.Base
		}
	}
	for _, p := range planned {
		named[p.ID] = p.Base
	}
	for _, p := range planned {
		existing := b.byID[p.ID]
		isNew := existing == nil || !slices.Equal(existing.After, p.After)
		for _, id := range p.After {
			isMerged := b.byID[id] != nil && b.byID[id].Status == types.TaskMerged
			if other := named[id]; isNew && p.Base == "" && other != "" && other != base && !isMerged {
				return types.Invalidf("task %s comes after %s, which goes into %s, but would start from %s; %s",
					p.ID, id, other, base, nameBaseAdvice(other, base))
			}
		}
	}
	return nil
}

func nameBaseAdvice(theirs, own string) string {
	return "give it the base " + theirs + " to build on that work, or the base " + own + " to only wait for it"
}

// CheckBases refuses a plan that names a missing branch. A merged task's base may have been deleted since.
func CheckBases(ctx context.Context, repo *worktree.Repo, work config.Work, planned []types.PlannedTask, isMerged func(id string) bool) error {
	remote := ""
	if work.Merge == config.MergePR {
		remote = work.Forge.Remote
	}
	isChecked := map[string]bool{"": true}
	for _, p := range planned {
		if isChecked[p.Base] || isMerged(p.ID) {
			continue
		}
		isChecked[p.Base] = true
		problem, err := repo.ProblemOfBase(ctx, p.Base, remote)
		if err != nil {
			return err
		}
		if problem != "" {
			return types.Invalidf("%s has the base %q, %s", strings.TrimSpace("the task "+p.ID), p.Base, problem)
		}
	}
	return nil
}

// describeBase tells an agent of its task's own base. It returns "" if it has none.
func describeBase(t *store.Task) string {
	if !t.Progress.Options.HasOwnBase {
		return ""
	}
	return "Its base is the branch " + t.Base + ". "
}
