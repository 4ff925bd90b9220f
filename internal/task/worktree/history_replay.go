package worktree

import (
	"cmp"
	"slices"
	"strings"

	"crux/internal/task/worktree/git"
)

// This file says what later commits have done to a task's work. It runs no git.

// mergedWork is a task's commit, and what has become of its files.
type mergedWork struct {
	id      string
	commit  *commitInfo
	history *timeline
	files   map[string]*fileHistory
	// later holds the base's commits since then that change one of the files, parents first.
	later []*commitInfo
}

type fileHistory struct {
	// versionsBefore holds the file's versions from before the work, and with those that have it.
	versionsBefore, versionsWith map[string]bool
	current                      string
	isUndone                     bool
}

// trackWork gathers what a timeline says of the files of a task's commit.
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
				f.versionsWith[version.New] = true // built on it, before both left the base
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

// replay plays the later commits. The work goes once all its files are undone, and is
// back once most of them have it again.
func (w *mergedWork) replay() bool {
	present := w.commit.isOnBase || len(w.files) == 0
	// bringers are the commits that have brought the work, and takers those that have taken it out.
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

// revertsAny reports a commit that `git revert` has made of one of some others.
func revertsAny(c *commitInfo, others []string) bool {
	return slices.ContainsFunc(others, func(id string) bool { return strings.Contains(c.message, "This reverts commit "+id) })
}

// isCopy reports what a rebase, an amend or a squash has made of the work's commit.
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

// applyCommit takes a commit's effect on each file of the work.
func (w *mergedWork) applyCommit(c *commitInfo) {
	for path, f := range w.files {
		version, changed := c.files[path]
		if !changed {
			continue
		}
		own := w.history.patch(w.commit, path)
		hubHead := w.history.patch(c, path)
		switch {
		case f.versionsWith[version.New]:
			f.isUndone = false
		case f.isUndone:
			f.isUndone = !hubHead.repeats(own)
		case isByPerson(c) && (f.versionsBefore[version.New] || !git.IsAbsent(version.New) && hubHead.reverses(own)):
			f.isUndone = !w.isMovedBy(c, path)
		}
	}
}

// isMovedBy reports a commit that takes the work out of a file to give it, or something
// in its stead, another place.
func (w *mergedWork) isMovedBy(c *commitInfo, path string) bool {
	for other, version := range c.files {
		_, own := w.files[other]
		if git.IsAbsent(c.files[path].New) && git.IsAbsent(version.Old) && !own {
			return true
		}
	}
	added := w.history.patch(w.commit, path).all.added
	// Where the work had moved them itself, they only go back.
	moved := added.countShared(w.history.allLines(c).added) - added.countShared(w.history.allLines(w.commit).removed)
	return 2*moved > added.count()
}

// hasFileFromBefore reports that some file is plainly without the work.
func (w *mergedWork) hasFileFromBefore() bool {
	for _, f := range w.files {
		if f.current == "" || f.versionsBefore[f.current] && !f.versionsWith[f.current] {
			return true
		}
	}
	return false
}

func (h *filePatch) hasLines() bool { return len(h.all.added)+len(h.all.removed) > 0 }

// repeats reports a change that makes all of another.
func (h *filePatch) repeats(other *filePatch) bool {
	return other.hasLines() && other.all.added.isSubsetOf(h.all.added) && other.all.removed.isSubsetOf(h.all.removed)
}

// reverses reports a change that takes back all of another, and puts nothing new in its place.
func (h *filePatch) reverses(other *filePatch) bool {
	if !other.hasLines() || !other.all.added.isSubsetOf(h.all.removed) || !other.all.removed.isSubsetOf(h.all.added) {
		return false
	}
	return !slices.ContainsFunc(h.hunks, func(run hunk) bool {
		return run.removed.countShared(other.all.added) > 0 && !run.added.isSubsetOf(other.all.removed)
	})
}
