package worktree

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crux/internal/task/worktree/git"
	"crux/pkg/types"
)

// ApplyResult is a change on top of another commit.
type ApplyResult struct {
	// Tree has the markers of a merge where both sides have changed the same lines. Where
	// a conflict can have none, the change's side of it is left out.
	Tree      string
	Conflicts []string
}

// Apply applies a change onto a commit. It moves no ref, and touches no worktree, so
// nothing that lies in one can get in its way.
func (r *Repo) Apply(ctx context.Context, change Change, onto string) (ApplyResult, error) {
	if onto == change.Start {
		tree, err := r.git.Output(ctx, "rev-parse", change.Head+"^{tree}")
		return ApplyResult{Tree: tree}, err
	}
	g, remove, err := r.scratchIndex(ctx, onto)
	if err != nil {
		return ApplyResult{}, err
	}
	defer remove()
	// Git LFS names a driver that it does not define, and git would put markers in its pointers.
	g.Options = slices.Concat(g.Options, []string{"-c", "merge.lfs.driver=false"}, r.mergeDriverOptions(ctx, g.Dir))
	// Newer versions of git take no attributes from the index.
	g.Env = []string{"GITHEAD_" + onto + "=base", "GITHEAD_" + change.Head + "=task", "GIT_ATTR_SOURCE=" + onto}
	// Only this command takes the merge base from its caller in every version of git.
	mergeErr := g.Run(ctx, "merge-recursive", change.Start, "--", onto, change.Head)
	if mergeErr != nil && !git.IsExitOne(mergeErr) {
		return ApplyResult{}, mergeErr
	}
	var applied ApplyResult
	if mergeErr != nil {
		applied.Conflicts, err = stageConflicts(ctx, g)
		if err != nil || len(applied.Conflicts) == 0 {
			return ApplyResult{}, cmp.Or(err, mergeErr)
		}
	}
	applied.Tree, err = g.Output(ctx, "write-tree")
	return applied, err
}

// containsChange reports a commit to which a change would add nothing.
func (r *Repo) containsChange(ctx context.Context, commit string, change Change) (bool, error) {
	applied, err := r.Apply(ctx, change, commit)
	if err != nil || len(applied.Conflicts) > 0 {
		return false, err
	}
	tree, err := r.git.Resolve(ctx, commit+"^{tree}")
	return tree == applied.Tree, err
}

// mergeDriverOptions has the user's merge drivers run in the checkout, where a relative path
// finds their programs, on the files that git writes for them in dir.
func (r *Repo) mergeDriverOptions(ctx context.Context, dir string) (options []string) {
	drivers, _ := r.git.List(ctx, "config", "-z", "--get-regexp", `^merge\..*\.driver$`) // there may be none
	quoted := func(path string) string { return strings.ReplaceAll(types.ShellWord(path), "%", "%%") }
	prefix := quoted(dir) + "/"
	absolute := strings.NewReplacer("%%", "%%",
		`"%O"`, prefix+"%O", `"%A"`, prefix+"%A", `"%B"`, prefix+"%B",
		"%O", prefix+"%O", "%A", prefix+"%A", "%B", prefix+"%B")
	enterCheckout := "cd " + quoted(r.git.Dir) + " && unset GIT_INDEX_FILE GIT_WORK_TREE && "
	for _, driver := range drivers {
		key, command, _ := strings.Cut(driver, "\n")
		options = append(options, "-c", key+"="+enterCheckout+absolute.Replace(command))
	}
	return options
}

// conflictSuffix ends the name under which git writes one side, where the other's is of another type.
var conflictSuffix = regexp.MustCompile(`~(base|task)(_\d+)?$`)

// stageConflicts stages the unmerged paths, and returns them. A file that both sides have, or that
// is new in the task, is as the merge has written it. Any other is as the base has it.
func stageConflicts(ctx context.Context, g git.Client) ([]string, error) {
	stages, err := g.ListIndex(ctx, "--unmerged")
	if err != nil {
		return nil, err
	}
	var unmerged, written, kept []string
	sides := map[string]map[string]git.IndexEntry{}
	for _, entry := range stages {
		unmerged = append(unmerged, entry.Path)
		path := conflictSuffix.ReplaceAllString(entry.Path, "")
		if sides[path] == nil {
			sides[path] = map[string]git.IndexEntry{}
		}
		sides[path][entry.Stage] = entry
	}
	for path, stage := range sides {
		old := stage["1"]
		base := stage["2"]
		task := stage["3"]
		info, err := os.Lstat(filepath.Join(g.Dir, path))
		isWritten := err == nil && !info.IsDir()
		isFileInBoth := base.IsFile() && task.IsFile()
		isOnlyInTask := old.ID == "" && base.ID == ""
		switch {
		case isWritten && (isFileInBoth || isOnlyInTask):
			written = append(written, path)
		case base.ID != "":
			kept = append(kept, base.Mode+" "+base.ID+"\t"+path)
		}
	}
	return slices.Sorted(maps.Keys(sides)), cmp.Or(
		g.UpdateIndex(ctx, unmerged, "--force-remove", "--stdin"),
		g.UpdateIndex(ctx, written, "--add", "--stdin"),
		g.UpdateIndex(ctx, kept, "--replace", "--index-info"),
	)
}

// mergeCommits returns a commit that has the work of two lines, with the markers of any conflict.
func (r *Repo) mergeCommits(ctx context.Context, ours, hubHead, message string) (string, error) {
	fork, err := r.git.MergeBase(ctx, ours, hubHead)
	switch {
	case err != nil || fork == hubHead:
		return ours, err
	case fork == ours:
		return hubHead, nil
	}
	applied, err := r.Apply(ctx, Change{fork, hubHead}, ours)
	if err != nil {
		return "", err
	}
	return r.git.CommitTree(ctx, applied.Tree, message, ours, hubHead)
}
