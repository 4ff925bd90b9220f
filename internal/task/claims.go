package task

import (
	"slices"

	"crux/internal/glob"
	"crux/internal/store"
	"crux/pkg/types"
)

// Tasks whose files overlap do not run at once on one base. A task claims its files while it runs, and also while
// it is ready to: otherwise a task for many files would never find them all free. A queued task waits only for
// those that run or are ahead of it, and one that waits for a dependency claims nothing. So no wait is circular.
// Claims are not stored: each round of the queue works them out anew.

// nearClaims is how many of the latest claims are tried first.
const nearClaims = 32

// fileClaims are the claims so far in one round of the queue.
type fileClaims struct {
	board *Board
	// tasks has those that run, and then the queued ones in order. has says the same by Seq.
	tasks []*store.Task
	has   []bool
	// farBlockers are those that took a search of all the claims to find. One of them may hold up thousands.
	farBlockers []*store.Task
	// isServed caches hasActiveAgent for the new tasks, by address.
	isServed map[string]bool
}

// compiledFiles is a task's Files, ready to compare.
type compiledFiles struct {
	patterns []string
	set      glob.Set
}

func (b *Board) filesOf(t *store.Task) glob.Set {
	compiled := b.compiledFiles[t]
	if !slices.Equal(compiled.patterns, t.Files) {
		compiled = compiledFiles{patterns: t.Files, set: glob.Compile(t.Files)}
		b.compiledFiles[t] = compiled
	}
	return compiled.set
}

// runningClaims returns the claims of the tasks that have left the queue.
func (b *Board) runningClaims() *fileClaims {
	claims := &fileClaims{board: b, has: make([]bool, len(b.tasks)+1), isServed: map[string]bool{}}
	for _, t := range b.open {
		step := t.Progress.Step
		switch {
		case step == stepQueued || step == stepAwaitingParts:
		case step == stepRedBase: // the task that mends the base may need the same files
		case isPushStep(step) && t.WaitsFor != nil: // and so may one that it is to be stacked on
		default:
			claims.add(t)
		}
	}
	return claims
}

// add has a task claim its files, unless it has stopped or no agent is there to start it.
func (c *fileClaims) add(t *store.Task) {
	if len(t.Files) == 0 || t.Progress.Step == stepNone || t.Status == types.TaskProposed {
		return
	}
	if t.Progress.Step != stepQueued || isUnderWay(t) || c.hasActiveAgent(t) {
		c.tasks = append(c.tasks, t)
		c.has[t.Progress.Seq] = true
	}
}

// hasActiveAgent reports whether an agent that may take a task is free, or only busy.
func (c *fileClaims) hasActiveAgent(t *store.Task) bool {
	isNew := t.Agent == ""
	if isServed, isKnown := c.isServed[t.To]; isKnown && isNew {
		return isServed
	}
	isServed := slices.ContainsFunc(c.board.eligibleAgents(t), func(m Member) bool {
		return !m.IsDown && !m.IsOffline && !m.IsHeld
	})
	if isNew {
		c.isServed[t.To] = isServed
	}
	return isServed
}

// currentWait returns the wait for files that a task has, if its reason still holds. Otherwise it returns nil.
func (c *fileClaims) currentWait(t *store.Task) *types.WaitsFor {
	if t.WaitsFor == nil || t.WaitsFor.Cause != types.WaitFiles {
		return nil
	}
	other := c.board.byID[t.WaitsFor.Task]
	if other != nil && c.has[other.Progress.Seq] && c.board.competes(t, c.board.filesOf(t), other) {
		return t.WaitsFor
	}
	return nil
}

// findWait returns the wait for a task that has claimed one of t's files, or nil.
func (c *fileClaims) findWait(t *store.Task) *types.WaitsFor {
	if len(t.Files) == 0 || needsNoTurn(t) {
		return nil
	}
	// With the nearest task, a merge changes the wait of the next one only, however long the line is.
	other := c.findLast(t, c.tasks[max(len(c.tasks)-nearClaims, 0):])
	if other == nil {
		other = c.findLast(t, c.farBlockers)
	}
	if other == nil {
		other = c.findLast(t, c.tasks)
		if other == nil {
			return nil
		}
		c.farBlockers = append(c.farBlockers, other)
	}
	return &types.WaitsFor{Cause: types.WaitFiles, Text: "waits for " + other.ID + ", which may change the same files", Task: other.ID}
}

func (c *fileClaims) findLast(t *store.Task, among []*store.Task) *store.Task {
	files := c.board.filesOf(t)
	for _, other := range slices.Backward(among) {
		if c.board.competes(t, files, other) {
			return other
		}
	}
	return nil
}

// competes reports whether t, which has these files, must not run beside another task.
func (b *Board) competes(t *store.Task, files glob.Set, other *store.Task) bool {
	return other != t && other.Base == t.Base && files.Overlaps(b.filesOf(other))
}
