package worktree

import (
	"cmp"
	"slices"
	"strings"

	"crux/internal/task/worktree/git"
)

// This file works out what later commits have done to a merged task's work. It runs no git.

// mergedWork is a task's commit, with the later history of its files.
type mergedWork struct {
	id      string
	commit  *commitInfo
	history *timeline
	files   map[string]*fileHistory
	// later holds the later commits on the base that change one of the files, parents first.
	later []*commitInfo
}

// fileHistory is what is known about one file of a task's commit. A version is a tree entry, "MODE
// ID".
type fileHistory struct {
	// versionsBefore holds the versions from before the work, and versionsWith those that contain
	// the work.
	versionsBefore, versionsWith map[string]bool
	// current is the version at the base's tip.
	current  string
	isUndone bool
}

// trackWork collects from the timeline the history of the files that a task's commit changed.
func (t *timeline) trackWork(id string, commit *commitInfo) *mergedWork {
	w := &mergedWork{id: id, commit: commit, history: t, files: map[string]*fileHistory{}}
	for path, change := range commit.files {
		f := &fileHistory{
			versionsBefore: map[string]bool{change.Old: true},
			versionsWith:   map[string]bool{change.New: true},
			isUndone:       !commit.isOnBase,
		}
		w.files[path] = f
		for _, c := range t.byPath[path] {
			version := c.files[path]
			switch {
			case c.isOnBase && c.position > commit.position:
				w.later = append(w.later, c)
			case c.isOnBase:
				f.versionsBefore[version.Old] = true
			case !commit.isOnBase && f.versionsWith[version.Old] && !f.versionsBefore[version.New]:
				f.versionsWith[version.New] = true // c built on the work before both left the base
			}
			if c.isOnBase {
				f.current = version.New
			}
		}
	}
	slices.SortFunc(w.later, func(a, b *commitInfo) int { return cmp.Compare(a.position, b.position) })
	w.later = slices.Compact(w.later)
	return w
}

// replay applies the later commits in order, and reports whether the work is present at the end.
// The work counts as gone once all its files are undone, and as back once most of them have it
// again.
func (w *mergedWork) replay() bool {
	present := w.commit.isOnBase || len(w.files) == 0
	// addedBy lists the commits that have added the work, and removedBy those that have removed it.
	addedBy := []string{w.commit.id}
	removedBy := []string{}
	for _, c := range w.later {
		switch {
		case present && isByPerson(c) && revertsAny(c, addedBy):
			w.setUndone(true)
		case !present && (revertsAny(c, removedBy) || w.isCopy(c)):
			w.setUndone(false)
		default:
			w.applyCommit(c)
		}
		kept := 0
		for path, f := range w.files {
			if f.isUndone {
				continue
			}
			kept++
			if version, changed := c.files[path]; changed {
				f.versionsWith[version.New] = true
			}
		}
		if present && kept == 0 {
			present = false
			removedBy = append(removedBy, c.id)
		} else if !present && 2*kept > len(w.files) {
			present = true
			addedBy = append(addedBy, c.id)
		}
	}
	return present
}

func (w *mergedWork) setUndone(isUndone bool) {
	for _, f := range w.files {
		f.isUndone = isUndone
	}
}

// revertsAny reports whether c is a `git revert` of one of the other commits.
func revertsAny(c *commitInfo, others []string) bool {
	return slices.ContainsFunc(others, func(id string) bool { return strings.Contains(c.message, "This reverts commit "+id) })
}

// isCopy reports whether c is the work's commit after a rebase, an amend or a squash.
func (w *mergedWork) isCopy(c *commitInfo) bool {
	if !isByPerson(c) {
		return slices.Contains(tasksIn(c.message), w.id)
	}
	if c.authorTime != w.commit.authorTime {
		return false
	}
	added := w.history.allLines(w.commit).added
	return len(added) > 0 && 2*added.countShared(w.history.allLines(c).added) >= added.count()
}

// applyCommit updates isUndone for each file of the work that c changes.
func (w *mergedWork) applyCommit(c *commitInfo) {
	for path, f := range w.files {
		version, changed := c.files[path]
		if !changed {
			continue
		}
		own := w.history.patch(w.commit, path)
		later := w.history.patch(c, path)
		switch {
		case f.versionsWith[version.New]:
			f.isUndone = false
		case f.isUndone:
			f.isUndone = !later.repeats(own)
		case isByPerson(c) && (f.versionsBefore[version.New] || !git.IsAbsent(version.New) && later.reverses(own)):
			f.isUndone = !w.isMovedBy(c, path)
		}
	}
}

// isMovedBy reports whether c removes the work from a file only to put it, or a replacement, in
// another file.
func (w *mergedWork) isMovedBy(c *commitInfo, path string) bool {
	for other, version := range c.files {
		_, own := w.files[other]
		if git.IsAbsent(c.files[path].New) && git.IsAbsent(version.Old) && !own {
			return true
		}
	}
	added := w.history.patch(w.commit, path).all.added
	// Lines that the work itself had moved do not count, because c only moves them back.
	moved := added.countShared(w.history.allLines(c).added) - added.countShared(w.history.allLines(w.commit).removed)
	return 2*moved > added.count()
}

// hasFileFromBefore reports whether some file at the base's tip clearly lacks the work.
func (w *mergedWork) hasFileFromBefore() bool {
	for _, f := range w.files {
		if f.current == "" || f.versionsBefore[f.current] && !f.versionsWith[f.current] {
			return true
		}
	}
	return false
}

func (h *filePatch) hasLines() bool { return len(h.all.added)+len(h.all.removed) > 0 }

// repeats reports whether the patch makes every change that other makes.
func (h *filePatch) repeats(other *filePatch) bool {
	return other.hasLines() && other.all.added.isSubsetOf(h.all.added) && other.all.removed.isSubsetOf(h.all.removed)
}

// reverses reports whether the patch undoes all of other, and adds nothing new in its place.
func (h *filePatch) reverses(other *filePatch) bool {
	if !other.hasLines() || !other.all.added.isSubsetOf(h.all.removed) || !other.all.removed.isSubsetOf(h.all.added) {
		return false
	}
	return !slices.ContainsFunc(h.hunks, func(run hunk) bool {
		return run.removed.countShared(other.all.added) > 0 && !run.added.isSubsetOf(other.all.removed)
	})
}
