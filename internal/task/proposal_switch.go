package task

import (
	"context"
	"fmt"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Pull requests are merged into the remote's branch, and other tasks into the user's. So after a change of the key
// merge, a task may come after work that is merged, but not in the branch that it starts from.

// lackingWorkError has the ids of the merged tasks whose work a base lacks.
type lackingWorkError []string

func (e lackingWorkError) Error() string { return "it needs the work of " + listIDs(e) }

// mergedOtherwise returns the work that a task needs, and that has taken the other way to its base.
func (b *Board) mergedOtherwise(t *store.Task) (merged []worktree.MergedTask) {
	for _, needed := range b.neededWork(t) {
		if hasWorkInBase(needed) && needed.ByPR != t.ByPR && needed.Base == t.Base {
			merged = append(merged, mergedTask(*needed))
		}
	}
	return merged
}

func (j Job) checkNeededWork(ctx context.Context, repo *worktree.Repo) error {
	if len(j.mergedOtherwise) == 0 {
		return nil
	}
	missing, err := repo.MissingTasks(ctx, j.work.Base, j.mergedOtherwise)
	if err != nil || len(missing) == 0 {
		return err
	}
	return lackingWorkError(missing)
}

// askForNeededWork stops a task until the user has brought the work that it needs to its base.
func (b *Board) askForNeededWork(t *store.Task, lacking lackingWorkError) {
	reason := fmt.Sprintf("%v, which was merged on the forge, and is not in your %s yet", lacking, t.Base)
	advice := "pull that"
	if t.ByPR {
		reason = fmt.Sprintf("%v, which is in your %s, but not in the remote's", lacking, t.Base)
		advice = "push that"
	}
	retry := taskCommand("retry", t)
	w := &types.WaitsFor{Cause: types.WaitBase, Text: reason, Command: retry, Advice: advice + ", and run `" + retry + "`", Person: true}
	b.stopForPerson(t, types.TaskNeedsInput, w.String(), w)
}
