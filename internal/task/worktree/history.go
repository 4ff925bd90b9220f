package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// TaskTrailer starts the line that names a task in the message of its commit.
const TaskTrailer = "Crux-Task: "

// Landed is a task that was merged.
type Landed struct {
	ID string
	// Commit is what it became on the base. That is another's if the base had its change
	// already, and then Head has that change.
	Commit, Head string
	// Added tells its commits from those of an earlier task with the same id.
	Added time.Time
}

// Absent returns the ids of the tasks whose work the base lacks: a person has undone
// all of it, or its commit has left the base and no other has brought it. Work that was
// built on, moved or replaced is not absent, nor is what a later task has taken out.
func (r *Repo) Absent(ctx context.Context, base string, tasks []Landed) (ids []string, err error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil || len(tasks) == 0 {
		return nil, err
	}
	commits, ids, err := r.findTaskCommits(ctx, tip, tasks)
	if err != nil || len(commits) == 0 {
		return ids, err
	}
	var all []string
	for _, task := range tasks { // oldest first, with which git finds their fork soonest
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

// findTaskCommits finds a commit with each task's change, by its id. lost names the tasks of which git has no trace.
func (r *Repo) findTaskCommits(
	ctx context.Context, tip string, tasks []Landed,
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
	var pruned []Landed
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
	// git has dropped these after a rewrite of the base, which may have a copy.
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
		if c != nil && c.authorTime >= task.Added.Unix() {
			commits[task.ID] = c.id
		} else {
			lost = append(lost, task.ID)
		}
	}
	return commits, lost, err
}

// tasksIn returns the tasks that a commit's message names. A squash has several, which it may indent.
func tasksIn(message string) (ids []string) {
	for line := range strings.Lines(message) {
		if id, ok := strings.CutPrefix(strings.TrimSpace(line), TaskTrailer); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func isByPerson(c *commitInfo) bool { return !strings.Contains(c.message, TaskTrailer) }

// checkMissing reports that the base's tip does not have a piece of work.
func (r *Repo) checkMissing(ctx context.Context, tip string, w *mergedWork) (bool, error) {
	isPresent := w.replay()
	if isPresent {
		return false, nil
	}
	if w.hasFileFromBefore() || len(w.commit.parents) == 0 {
		return true, nil
	}
	// It may have come back bit by bit, or in a merge.
	has, err := r.containsChange(ctx, tip, Change{Start: w.commit.parents[0], Head: w.commit.id})
	return !has, err
}
