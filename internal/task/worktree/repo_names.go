package worktree

import (
	"slices"
	"strings"

	"crux/internal/project"
)

// branchPrefixes are the first parts of crux's branch names. The second is used if a branch of the
// user's blocks the first.
var branchPrefixes = []string{"crux", "crux-tasks"}

// savedPrefix starts the name of a branch for work that belongs to no task.
const savedPrefix = "saved-"

// These are the prefixes of crux's refs. A branch's or a worktree's name follows.
const (
	// checkedRefs holds, for each branch, the commit that passed Check.
	checkedRefs = "refs/crux/checked/"
	// candidateRefs holds, for each branch, its last merge candidate.
	candidateRefs = "refs/crux/candidate/"
	// mergedRefs holds, for each branch, its commit at the time of its merge.
	mergedRefs = "refs/crux/merged/"
	// sharedRefs holds, for each branch on a node, the last commit that the hub had too.
	sharedRefs = "refs/crux/shared/"
	// poolRefs holds each pool worktree's commit, so that the user's `git gc` cannot prune it.
	poolRefs = "refs/crux/pool/"
	// takenRefs holds, for each worktree, the commits that GuardBase removed from the base.
	takenRefs = "refs/crux/taken/"
	// sweptRefs has, in its reflog for each worktree, the files that undo removed.
	sweptRefs = "refs/crux/swept/"
	// remoteRefs has crux's copies of the remote's branches. The user's own copies are their leases, so no fetch moves those.
	remoteRefs = "refs/crux/remote/"
)

// seedRef holds the commits that a node's mirror copied from the clone in the node's folder.
const seedRef = "refs/crux/seed"

// Each worktree has a lock of its own name. These names start with an underscore, which the
// name of an agent's worktree never does.
const (
	listLock  = "_list"  // guards the set of worktrees and their layout
	fetchLock = "_fetch" // guards a fetch from a hub or a remote
	baseLock  = "_base"  // guards moves of the base
	hooksLock = "_hooks" // guards the user's hooks
	gateLock  = "_gate"  // is held while an exclusive gate runs

	poolPrefix   = "_pool."   // starts the name of a pool worktree
	reviewPrefix = "_review." // starts the name of a reviewer's worktree
)

// isDisposable reports whether a worktree is one that never holds anybody's work.
func isDisposable(name string) bool {
	return isInPool(name) || strings.HasPrefix(name, reviewPrefix)
}

// IsTaskBranch reports whether name has the form that NewBranchName returns.
func IsTaskBranch(name string) bool {
	parts := strings.Split(name, "/")
	isPlainName := !strings.ContainsAny(name, "~^:@ ") && !strings.Contains(name, "..")
	return len(parts) == 3 && slices.Contains(branchPrefixes, parts[0]) && isPlainName
}

// taskSlug returns the last part of the name of a task's branch.
func taskSlug(task string) string {
	if strings.HasPrefix(task, savedPrefix) {
		return hashedSlug(task)
	}
	return slug(task)
}

// worktreeName returns the name of an agent's worktree. Agents that differ only in case get names
// that differ on any disk.
func worktreeName(agent string) string {
	if agent != strings.ToLower(agent) {
		return hashedSlug(agent)
	}
	return slug(agent)
}

// slug returns a name that is safe in a ref and in a path. A name that is already safe stays as it
// is, unless it could clash with a result of hashedSlug.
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
