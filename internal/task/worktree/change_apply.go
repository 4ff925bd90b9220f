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

// ApplyResult is the result of applying a change onto another commit.
type ApplyResult struct {
	// Tree has conflict markers where both sides changed the same lines. Where a conflict cannot
	// have markers, as in a binary file, the tree has the other commit's version.
	Tree      string
	Conflicts []string
}

// Apply applies a change onto a commit. It moves no ref and uses no worktree, so no file in a
// worktree can interfere.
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
	// Git LFS names a merge driver without defining it, so git would put conflict markers in its
	// pointer files.
	g.Options = slices.Concat(g.Options, []string{"-c", "merge.lfs.driver=false"}, r.mergeDriverOptions(ctx, g.Dir))
	// Newer versions of git do not read attributes from the index, and need GIT_ATTR_SOURCE.
	g.Env = []string{"GITHEAD_" + onto + "=base", "GITHEAD_" + change.Head + "=task", "GIT_ATTR_SOURCE=" + onto}
	// merge-recursive is the only command that accepts a merge base in every version of git.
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

// containsChange reports whether applying a change onto a commit would add nothing.
func (r *Repo) containsChange(ctx context.Context, commit string, change Change) (bool, error) {
	applied, err := r.Apply(ctx, change, commit)
	if err != nil || len(applied.Conflicts) > 0 {
		return false, err
	}
	tree, err := r.git.Resolve(ctx, commit+"^{tree}")
	return tree == applied.Tree, err
}

// mergeDriverOptions returns git options that run the user's merge drivers in the checkout, where a
// relative path to their programs works. The files that git writes for a driver are in dir, so
// their paths are made absolute.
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

// conflictSuffix matches what git appends to the name of one side when the two sides differ in
// type, such as a file and a folder.
var conflictSuffix = regexp.MustCompile(`~(base|task)(_\d+)?$`)

// stageConflicts stages the unmerged paths and returns them. A file that both sides have, or that
// only the task adds, is staged as the merge wrote it. Any other path gets the base's version.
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

// mergeCommits returns a commit that contains the work of both commits, including any conflict
// markers.
func (r *Repo) mergeCommits(ctx context.Context, ours, theirs, message string) (string, error) {
	fork, err := r.git.MergeBase(ctx, ours, theirs)
	switch {
	case err != nil || fork == theirs:
		return ours, err
	case fork == ours:
		return theirs, nil
	}
	applied, err := r.Apply(ctx, Change{fork, theirs}, ours)
	if err != nil {
		return "", err
	}
	return r.git.CommitTree(ctx, applied.Tree, message, ours, theirs)
}
