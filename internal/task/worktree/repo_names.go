package worktree

import (
	"slices"
	"strings"

	"crux/internal/project"
)

// branchPrefixes start the names of crux's branches. The second is for a user whose own
// branch is in the way of the first.
var branchPrefixes = []string{"crux", "crux-tasks"}

const (
	// savedPrefix starts the name of a branch for work that belongs to no task.
	savedPrefix = "saved-"
	// checkedRefs has the commit that passed for each branch, and mergedRefs the branch's own at its merge.
	checkedRefs = "refs/crux/checked/"
	mergedRefs  = "refs/crux/merged/"
	// poolRefs has the commit that each worktree of the pool holds, or the user's `git gc` could drop it.
	poolRefs = "refs/crux/pool/"
	// takenRefs has, by worktree, what was committed there on the base and taken off it.
	takenRefs = "refs/crux/taken/"
	// sweptRefs has in its log what crux has taken out of a worktree.
	sweptRefs = "refs/crux/swept/"
	// sharedRefs notes, on a node, the last commit of each branch that the hub had too.
	sharedRefs = "refs/crux/shared/"
	// seedRef keeps what a node's mirror took from the clone in its folder.
	seedRef = "refs/crux/seed"

	// No agent's folder starts with an underscore.
	listLock, fetchLock, baseLock, hooksLock = "_list", "_fetch", "_base", "_hooks"
	// poolPrefix starts the names of the pool's worktrees.
	poolPrefix = "_pool."
	// reviewPrefix starts the name of the worktree in which an agent reviews.
	reviewPrefix = "_review."
)

// isDisposable reports a worktree that holds nobody's work.
func isDisposable(name string) bool {
	return isInPool(name) || strings.HasPrefix(name, reviewPrefix)
}

// IsBranch reports a name of the kind that NewBranch gives.
func IsBranch(name string) bool {
	parts := strings.Split(name, "/")
	return len(parts) == 3 && slices.Contains(branchPrefixes, parts[0]) && !strings.ContainsAny(name, "~^:@ ") && !strings.Contains(name, "..")
}

// taskSlug is the last part of the name of a task's branch.
func taskSlug(task string) string {
	if strings.HasPrefix(task, savedPrefix) {
		return hashedSlug(task)
	}
	return slug(task)
}

// worktreeName names an agent's worktree, also for a disk that ignores case.
func worktreeName(agent string) string {
	if agent != strings.ToLower(agent) {
		return hashedSlug(agent)
	}
	return slug(agent)
}

// slug keeps a name that is safe in a ref and in a path, and that hashed cannot give.
func slug(name string) string {
	if name == "" || name != sanitize(name) || strings.Contains(name, "--") {
		return hashedSlug(name)
	}
	return name
}

func hashedSlug(name string) string {
	return strings.TrimPrefix(sanitize(name)+"--"+project.Key(name)[:8], "--")
}

func sanitize(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '.' {
			return r
		}
		return '-'
	}, name)
	name = strings.NewReplacer("..", "-", ".lock", "-lock").Replace(name)
	return strings.Trim(name[:min(len(name), 80)], "-_.")
}

func isInPool(name string) bool { return strings.HasPrefix(name, poolPrefix) }
