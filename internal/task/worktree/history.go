package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// TaskTrailer starts the line of a commit message that names the commit's task.
const TaskTrailer = "Crux-Task: "

// MergedTask is a task that has been merged into the base.
type MergedTask struct {
	ID string
	// Commit is the task's commit on the base. If the base already had the change, Commit is
	// somebody else's, and Head is the commit with the task's change.
	Commit, Head string
	// CreatedAt distinguishes the task's commits from those of an earlier task with the same id.
	CreatedAt time.Time
}

// MissingTasks returns the ids of the merged tasks whose work is no longer on the base. That is the
// case if a person has undone all of the work, or if its commit has left the base and no other
// commit replaces it. Work that was extended, moved or replaced is not missing, and neither is work
// that a later task removed.
func (r *Repo) MissingTasks(ctx context.Context, base string, tasks []MergedTask) (ids []string, err error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil || len(tasks) == 0 {
		return nil, err
	}
	commits, ids, err := r.findTaskCommits(ctx, tip, tasks)
	if err != nil || len(commits) == 0 {
		return ids, err
	}
	var all []string
	for _, task := range tasks { // oldest first, so that git finds their merge base sooner
		if commits[task.ID] != "" {
			all = append(all, commits[task.ID])
		}
	}
	history, err := readTimeline(ctx, r.git, tip, all)
	if err != nil {
		return nil, err
	}
	var suspects []*mergedWork
	toRead := map[string]bool{}
	for id, commit := range commits {
		w := history.trackWork(id, history.byID[commit])
		if w.commit.isOnBase && !slices.ContainsFunc(w.later, isByPerson) {
			continue
		}
		suspects = append(suspects, w)
		toRead[commit] = true
		for _, c := range w.later {
			toRead[c.id] = true
		}
	}
	if err := history.readPatches(ctx, r.git, slices.Collect(maps.Keys(toRead))); err != nil {
		return nil, err
	}
	for _, w := range suspects {
		gone, err := r.checkMissing(ctx, tip, w)
		if err != nil {
			return nil, err
		}
		if gone {
			ids = append(ids, w.id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// findTaskCommits returns the commit that has each task's change, by task id. lost lists the tasks
// of which git has no commit left.
func (r *Repo) findTaskCommits(
	ctx context.Context, tip string, tasks []MergedTask,
) (commits map[string]string, lost []string, err error) {
	var ids []string
	for _, task := range tasks {
		ids = append(ids, task.Commit)
		if task.Head != "" {
			ids = append(ids, task.Head)
		}
	}
	known, err := r.git.WithLines(ids).Output(ctx, "rev-list", "--ignore-missing", "--no-walk", "--stdin")
	if err != nil {
		return nil, nil, err
	}
	stored, err := readCommits(ctx, r.git, strings.Fields(known))
	if err != nil {
		return nil, nil, err
	}
	messages := map[string]string{}
	for _, c := range stored {
		messages[c.id] = c.message
	}
	commits = map[string]string{}
	var pruned []MergedTask
	for _, task := range tasks {
		_, exists := messages[task.Commit]
		switch {
		case slices.Contains(tasksIn(messages[task.Commit]), task.ID):
			commits[task.ID] = task.Commit
		case slices.Contains(tasksIn(messages[task.Head]), task.ID):
			commits[task.ID] = task.Head
		case !exists:
			pruned = append(pruned, task)
		}
	}
	if len(pruned) == 0 {
		return commits, nil, nil
	}
	// git has pruned these commits after a rewrite of the base. The rewritten base may have copies
	// of them.
	named, err := r.git.Output(ctx, "rev-list", "--no-merges", "--fixed-strings", "--grep="+TaskTrailer, "--reverse", tip)
	if err != nil {
		return nil, nil, err
	}
	copies, err := readCommits(ctx, r.git, strings.Fields(named))
	newest := map[string]*commitInfo{}
	for _, c := range copies {
		for _, id := range tasksIn(c.message) {
			newest[id] = c
		}
	}
	for _, task := range pruned {
		c := newest[task.ID]
		if c != nil && c.authorTime >= task.CreatedAt.Unix() {
			commits[task.ID] = c.id
		} else {
			lost = append(lost, task.ID)
		}
	}
	return commits, lost, err
}

// tasksIn returns the ids of the tasks that a commit message names. The message of a squash names
// several, and may indent them.
func tasksIn(message string) (ids []string) {
	for line := range strings.Lines(message) {
		if id, ok := strings.CutPrefix(strings.TrimSpace(line), TaskTrailer); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// isByPerson reports whether a commit was made outside any task.
func isByPerson(c *commitInfo) bool { return !strings.Contains(c.message, TaskTrailer) }

// checkMissing replays a task's history, and reports whether its work is missing from the base's
// tip.
func (r *Repo) checkMissing(ctx context.Context, tip string, w *mergedWork) (bool, error) {
	isPresent := w.replay()
	if isPresent {
		return false, nil
	}
	if w.hasFileFromBefore() || len(w.commit.parents) == 0 {
		return true, nil
	}
	// The work may have come back in several commits, or in a merge.
	has, err := r.containsChange(ctx, tip, Change{Start: w.commit.parents[0], Head: w.commit.id})
	return !has, err
}
