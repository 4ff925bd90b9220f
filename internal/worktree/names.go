package worktree

import (
	"strings"

	"crux/internal/project"
)

const (
	branches = "crux/"
	// saved starts the name of a branch for work that belongs to no task.
	saved = "saved-"
	// mergedRefs notes the commit at which each branch was merged.
	mergedRefs = "refs/crux/merged/"
	// sweptRef has in its log what crux has taken out of a worktree.
	sweptRef = "refs/crux/swept/"
	// sharedRefs notes, on a node, the last commit of each branch that the hub had too.
	sharedRefs = "refs/crux/shared/"
	// seedRef keeps what a node's mirror took from the clone in its folder.
	seedRef = "refs/crux/seed"

	// No agent's folder starts with an underscore.
	mergeTree, listLock, fetchLock = "_merge", "_list", "_fetch"
	// checkTree starts the name of the worktree for the gates of an agent on a node.
	checkTree = "_check."
	// reviewTree starts the name of the worktree in which an agent reviews.
	reviewTree = "_review."
)

// disposable reports a worktree that holds nobody's work.
func disposable(name string) bool {
	return name == mergeTree || strings.HasPrefix(name, checkTree) || strings.HasPrefix(name, reviewTree)
}

// IsBranch reports a name of the kind that Branch gives.
func IsBranch(name string) bool {
	parts := strings.Split(name, "/")
	return len(parts) == 3 && parts[0]+"/" == branches && !strings.ContainsAny(name, "~^:@ ") && !strings.Contains(name, "..")
}

// Branch names the branch of a task.
func Branch(agent, task string) string {
	if strings.HasPrefix(task, saved) {
		return branches + slug(agent) + "/" + hashed(task)
	}
	return branches + slug(agent) + "/" + slug(task)
}

// folder names an agent's worktree, also for a disk that ignores case.
func folder(agent string) string {
	if agent != strings.ToLower(agent) {
		return hashed(agent)
	}
	return slug(agent)
}

// slug keeps a name that is safe in a ref and in a path, and that hashed cannot give.
func slug(name string) string {
	if name == "" || name != plain(name) || strings.Contains(name, "--") {
		return hashed(name)
	}
	return name
}

func hashed(name string) string {
	return strings.TrimPrefix(plain(name)+"--"+project.Key(name)[:8], "--")
}

func plain(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '.' {
			return r
		}
		return '-'
	}, name)
	name = strings.NewReplacer("..", "-", ".lock", "-lock").Replace(name)
	return strings.Trim(name[:min(len(name), 80)], "-_.")
}
