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
		tree, err := r.git.run(ctx, "rev-parse", change.Head+"^{tree}")
		return ApplyResult{Tree: tree}, err
	}
	g, remove, err := r.scratchIndex(ctx, onto)
	if err != nil {
		return ApplyResult{}, err
	}
	defer remove()
	// Git LFS names a driver that it does not define, and git would put markers in its pointers.
	g.options = slices.Concat(g.options, []string{"-c", "merge.lfs.driver=false"}, r.mergeDriverOptions(ctx, g.dir))
	// Newer versions of git take no attributes from the index.
	g.env = []string{"GITHEAD_" + onto + "=base", "GITHEAD_" + change.Head + "=task", "GIT_ATTR_SOURCE=" + onto}
	// Only this command takes the merge base from its caller in every version of git.
	mergeErr := g.do(ctx, "merge-recursive", change.Start, "--", onto, change.Head)
	if mergeErr != nil && !saidNo(mergeErr) {
		return ApplyResult{}, mergeErr
	}
	var applied ApplyResult
	if mergeErr != nil {
		if applied.Conflicts, err = g.stageConflicts(ctx); err != nil || len(applied.Conflicts) == 0 {
			return ApplyResult{}, cmp.Or(err, mergeErr)
		}
	}
	applied.Tree, err = g.run(ctx, "write-tree")
	return applied, err
}

// containsChange reports a commit to which a change would add nothing.
func (r *Repo) containsChange(ctx context.Context, commit string, change Change) (bool, error) {
	applied, err := r.Apply(ctx, change, commit)
	if err != nil || len(applied.Conflicts) > 0 {
		return false, err
	}
	tree, err := r.git.find(ctx, commit+"^{tree}")
	return tree == applied.Tree, err
}

// mergeDriverOptions has the user's merge drivers run in the checkout, where a relative path
// finds their programs, on the files that git writes for them in dir.
func (r *Repo) mergeDriverOptions(ctx context.Context, dir string) (options []string) {
	drivers, _ := r.git.list(ctx, "config", "-z", "--get-regexp", `^merge\..*\.driver$`) // there may be none
	quoted := func(path string) string { return strings.ReplaceAll(types.ShellWord(path), "%", "%%") }
	here := quoted(dir) + "/"
	absolute := strings.NewReplacer("%%", "%%", `"%O"`, here+"%O", `"%A"`, here+"%A", `"%B"`, here+"%B", "%O", here+"%O", "%A", here+"%A", "%B", here+"%B")
	for _, driver := range drivers {
		key, command, _ := strings.Cut(driver, "\n")
		options = append(options, "-c", key+"=cd "+quoted(r.git.dir)+" && unset GIT_INDEX_FILE GIT_WORK_TREE && "+absolute.Replace(command))
	}
	return options
}

// conflictSuffix ends the name under which git writes one side, where the other's is of another type.
var conflictSuffix = regexp.MustCompile(`~(base|task)(_\d+)?$`)

// stageConflicts stages the unmerged paths, and returns them. A file that both sides have, or that
// is new in the task, is as the merge has written it. Any other is as the base has it.
func (g git) stageConflicts(ctx context.Context) ([]string, error) {
	stages, err := g.staged(ctx, "--unmerged")
	if err != nil {
		return nil, err
	}
	var unmerged, written, kept []string
	sides := map[string]map[string]indexEntry{}
	for _, entry := range stages {
		unmerged = append(unmerged, entry.path)
		path := conflictSuffix.ReplaceAllString(entry.path, "")
		if sides[path] == nil {
			sides[path] = map[string]indexEntry{}
		}
		sides[path][entry.stage] = entry
	}
	for path, stage := range sides {
		old := stage["1"]
		base := stage["2"]
		task := stage["3"]
		info, err := os.Lstat(filepath.Join(g.dir, path))
		switch {
		case err == nil && !info.IsDir() && (base.isFile() && task.isFile() || old.id+base.id == ""):
			written = append(written, path)
		case base.id != "":
			kept = append(kept, base.mode+" "+base.id+"\t"+path)
		}
	}
	return slices.Sorted(maps.Keys(sides)), cmp.Or(
		g.update(ctx, unmerged, "--force-remove", "--stdin"),
		g.update(ctx, written, "--add", "--stdin"),
		g.update(ctx, kept, "--replace", "--index-info"),
	)
}

// scratchIndex returns a git with an index of its own that holds a commit, in an empty folder.
func (r *Repo) scratchIndex(ctx context.Context, commit string) (g git, remove func(), err error) {
	dir, remove, err := r.scratchDir()
	if err != nil {
		return g, nil, err
	}
	g = r.git
	g.dir = filepath.Join(dir, "files")
	g.index = filepath.Join(dir, "index")
	g.options = slices.Concat(g.options, wholeTreeOptions, []string{"--git-dir=" + r.checkoutGitDir(), "--work-tree=" + g.dir})
	if err = os.Mkdir(g.dir, 0o700); err == nil {
		err = g.do(ctx, "read-tree", commit)
	}
	if err != nil {
		remove()
	}
	return g, remove, err
}

// checkoutGitDir is the git folder of the user's checkout, or a mirror itself.
func (r *Repo) checkoutGitDir() string {
	if r.isMirror {
		return r.commonDir
	}
	return gitDir(r.git.dir)
}

// mergeCommits returns a commit that has the work of two lines, with the markers of any conflict.
func (r *Repo) mergeCommits(ctx context.Context, ours, hubHead, message string) (string, error) {
	fork, err := r.git.fork(ctx, ours, hubHead)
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
	return r.git.commit(ctx, applied.Tree, message, ours, hubHead)
}
