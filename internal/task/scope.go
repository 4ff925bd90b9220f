package task

import (
	"context"
	"slices"
	"strings"

	"crux/internal/glob"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// maxOutOfScope limits the paths that a task stores.
const maxOutOfScope = 200

// scopeOf returns the lists of patterns that a task's change is to stay within. A part has those of the
// whole too, since its own come from an agent.
func scopeOf(t *store.Task) [][]string {
	scope := slices.Clone(t.Progress.Options.OuterFiles)
	if len(t.Files) > 0 {
		scope = append(scope, t.Files)
	}
	return scope
}

// findOutOfScope returns the paths of a change that are outside its task's scope, from the project's folder.
func (j Job) findOutOfScope(ctx context.Context, repo *worktree.Repo, change worktree.Change) ([]string, error) {
	var sets []glob.Set
	for _, patterns := range scopeOf(&j.task) {
		sets = append(sets, glob.Compile(patterns))
	}
	if sets == nil {
		return nil, nil
	}
	changed, err := repo.ChangedFiles(ctx, change)
	var outside []string
	for _, file := range changed {
		file = repo.FromProject(file)
		if slices.ContainsFunc(sets, func(set glob.Set) bool { return !set.Match(file) }) {
			outside = append(outside, file)
		}
	}
	return outside, err
}

// recordOutOfScope gives a task the risk out_of_scope, or takes it away if there are no paths.
func recordOutOfScope(t *store.Task, paths []string) {
	t.OutOfScope = paths[:min(len(paths), maxOutOfScope)]
	t.Risks = slices.DeleteFunc(slices.Clone(t.Risks), func(risk types.Risk) bool { return risk == types.RiskOutOfScope })
	if len(paths) > 0 {
		t.Risks = append(t.Risks, types.RiskOutOfScope)
	}
}

// describeScope tells an agent which files its task may change. It returns "" if any.
func describeScope(t *store.Task) string {
	var lists []string
	for _, patterns := range scopeOf(t) {
		lists = append(lists, "`"+strings.Join(patterns, "`, `")+"`")
	}
	if lists == nil {
		return ""
	}
	return "Change only files that match " + strings.Join(slices.Compact(lists), " and also ") + ", from the project's folder. " +
		"If the task cannot do without another, change that too and say why: it is marked for review. "
}

// describeOutOfScope tells a reviewer what a task has changed outside its files. It returns "" if nothing.
func describeOutOfScope(t *store.Task) string {
	if len(t.OutOfScope) == 0 {
		return ""
	}
	return "\nIt changes files that the task does not name (out_of_scope): " + types.EscapeHidden(listAtMost(t.OutOfScope, maxListedFiles)) +
		". Ask for changes unless the task needs that."
}
