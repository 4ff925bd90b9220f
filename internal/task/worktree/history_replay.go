package worktree

import (
	"cmp"
	"slices"
	"strings"
)

// This file says what later commits have done to a task's work. It runs no git.

// work is a task's commit, and what has become of its files.
type work struct {
	id      string
	commit  *entry
	history *timeline
	files   map[string]*fileFate
	// later holds the base's commits since then that change one of the files, parents first.
	later []*entry
}

type fileFate struct {
	// before holds the file's versions from before the work, and with those that have it.
	before, with map[string]bool
	now          string
	undone       bool
}

// follow gathers what a timeline says of the files of a task's commit.
func (t *timeline) follow(id string, commit *entry) *work {
	w := &work{id: id, commit: commit, history: t, files: map[string]*fileFate{}}
	for path, change := range commit.files {
		f := &fileFate{before: map[string]bool{change.Old: true}, with: map[string]bool{change.New: true}, undone: !commit.onBase}
		w.files[path] = f
		for _, c := range t.byPath[path] {
			switch version := c.files[path]; {
			case c.onBase && c.place > commit.place:
				w.later = append(w.later, c)
			case c.onBase:
				f.before[version.Old] = true
			case !commit.onBase && f.with[version.Old] && !f.before[version.New]:
				f.with[version.New] = true // built on it, before both left the base
			}
			if c.onBase {
				f.now = c.files[path].New
			}
		}
	}
	slices.SortFunc(w.later, func(a, b *entry) int { return cmp.Compare(a.place, b.place) })
	w.later = slices.Compact(w.later)
	return w
}

// survives plays the later commits. The work goes once all its files are undone, and is
// back once most of them have it again.
func (w *work) survives() bool {
	present := w.commit.onBase || len(w.files) == 0
	// bringers are the commits that have brought the work, and takers those that have taken it out.
	bringers := []string{w.commit.id}
	takers := []string{}
	for _, c := range w.later {
		switch {
		case present && byPerson(c) && reverts(c, bringers):
			w.setUndone(true)
		case !present && (reverts(c, takers) || w.isCopy(c)):
			w.setUndone(false)
		default:
			w.play(c)
		}
		kept := 0
		for path, f := range w.files {
			if f.undone {
				continue
			}
			kept++
			if version, changed := c.files[path]; changed {
				f.with[version.New] = true
			}
		}
		if present && kept == 0 {
			present = false
			takers = append(takers, c.id)
		} else if !present && 2*kept > len(w.files) {
			present = true
			bringers = append(bringers, c.id)
		}
	}
	return present
}

func (w *work) setUndone(undone bool) {
	for _, f := range w.files {
		f.undone = undone
	}
}

// reverts reports a commit that `git revert` has made of one of some others.
func reverts(c *entry, others []string) bool {
	return slices.ContainsFunc(others, func(id string) bool { return strings.Contains(c.message, "This reverts commit "+id) })
}

// isCopy reports what a rebase, an amend or a squash has made of the work's commit.
func (w *work) isCopy(c *entry) bool {
	if !byPerson(c) {
		return slices.Contains(tasksIn(c.message), w.id)
	}
	if c.authored != w.commit.authored {
		return false
	}
	added := w.history.lines(w.commit).added
	return len(added) > 0 && 2*added.shared(w.history.lines(c).added) >= added.count()
}

// play takes a commit's effect on each file of the work.
func (w *work) play(c *entry) {
	for path, f := range w.files {
		version, changed := c.files[path]
		if !changed {
			continue
		}
		own := w.history.patch(w.commit, path)
		theirs := w.history.patch(c, path)
		switch {
		case f.with[version.New]:
			f.undone = false
		case f.undone:
			f.undone = !theirs.repeats(own)
		case byPerson(c) && (f.before[version.New] || !absent(version.New) && theirs.reverses(own)):
			f.undone = !w.isMovedBy(c, path)
		}
	}
}

// isMovedBy reports a commit that takes the work out of a file to give it, or something
// in its stead, another place.
func (w *work) isMovedBy(c *entry, path string) bool {
	for other, version := range c.files {
		_, own := w.files[other]
		if absent(c.files[path].New) && absent(version.Old) && !own {
			return true
		}
	}
	added := w.history.patch(w.commit, path).all.added
	// Where the work had moved them itself, they only go back.
	moved := added.shared(w.history.lines(c).added) - added.shared(w.history.lines(w.commit).removed)
	return 2*moved > added.count()
}

// hasFileFromBefore reports that some file is plainly without the work.
func (w *work) hasFileFromBefore() bool {
	for _, f := range w.files {
		if f.now == "" || f.before[f.now] && !f.with[f.now] {
			return true
		}
	}
	return false
}

func (h *hunks) hasLines() bool { return len(h.all.added)+len(h.all.removed) > 0 }

// repeats reports a change that makes all of another.
func (h *hunks) repeats(other *hunks) bool {
	return other.hasLines() && other.all.added.within(h.all.added) && other.all.removed.within(h.all.removed)
}

// reverses reports a change that takes back all of another, and puts nothing new in its place.
func (h *hunks) reverses(other *hunks) bool {
	if !other.hasLines() || !other.all.added.within(h.all.removed) || !other.all.removed.within(h.all.added) {
		return false
	}
	return !slices.ContainsFunc(h.each, func(run hunk) bool {
		return run.removed.shared(other.all.added) > 0 && !run.added.within(other.all.removed)
	})
}
