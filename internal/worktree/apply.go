package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/pkg/types"
)

// Applied is a change on top of another commit.
type Applied struct {
	// Tree has the markers of a merge where both sides have changed the same lines.
	Tree      string
	Conflicts []string
}

// Apply applies a change onto a commit. It moves no ref, and touches no worktree, so
// nothing that lies in one can get in its way.
func (r *Repo) Apply(ctx context.Context, change Change, onto string) (Applied, error) {
	if onto == change.Start {
		tree, err := r.git.run(ctx, "rev-parse", change.Head+"^{tree}")
		return Applied{Tree: tree}, err
	}
	g, remove, err := r.scratchIndex(ctx, onto)
	if err != nil {
		return Applied{}, err
	}
	defer remove()
	g.options = append(g.options, r.driverOptions(ctx, g.dir)...)
	// Only this command takes the merge base from its caller in every version of git.
	g.env = []string{"GITHEAD_" + onto + "=base", "GITHEAD_" + change.Head + "=task"}
	refusal := g.do(ctx, "merge-recursive", change.Start, "--", onto, change.Head)
	if refusal != nil && !saidNo(refusal) {
		return Applied{}, refusal
	}
	var applied Applied
	if refusal != nil {
		unmerged, err := g.list(ctx, "diff-index", "-z", "--cached", "--name-only", "--diff-filter=U", onto)
		if err != nil {
			return Applied{}, err
		}
		applied.Conflicts = slices.Compact(unmerged)
		if len(applied.Conflicts) == 0 {
			return Applied{}, refusal
		}
		if err := g.settle(ctx, applied.Conflicts); err != nil {
			return Applied{}, err
		}
	}
	applied.Tree, err = g.run(ctx, "write-tree")
	return applied, err
}

// driverOptions has the user's merge drivers run in the checkout, where a relative path
// finds their programs, on the files that git writes for them in dir.
func (r *Repo) driverOptions(ctx context.Context, dir string) (options []string) {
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

// settle stages each unmerged path as the merge has written it. That may be under another
// name, for a file whose place a folder has taken. Where it has written none, the base's stays.
func (g git) settle(ctx context.Context, paths []string) error {
	stages, err := g.staged(ctx, "--unmerged")
	if err != nil {
		return err
	}
	var kept []string
	for _, entry := range stages {
		if entry.stage == "2" && (entry.mode == gitlinkMode || !exists(filepath.Join(g.dir, entry.path))) {
			kept = append(kept, entry.mode+" "+entry.id+"\t"+entry.path)
		}
	}
	if err := g.update(ctx, paths, "--force-remove", "--stdin"); err != nil {
		return err
	}
	if err := g.update(ctx, kept, "--replace", "--index-info"); err != nil {
		return err
	}
	written, err := g.list(ctx, "ls-files", "-z", "--others")
	if err != nil {
		return err
	}
	return g.update(ctx, written, "--add", "--replace", "--stdin")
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
	g.options = slices.Concat(g.options, wholeTree, []string{"--git-dir=" + r.ownGitDir(), "--work-tree=" + g.dir})
	if err = os.Mkdir(g.dir, 0o700); err == nil {
		err = g.do(ctx, "read-tree", commit)
	}
	if err != nil {
		remove()
	}
	return g, remove, err
}

// ownGitDir is the git folder of the user's checkout, or a mirror itself.
func (r *Repo) ownGitDir() string {
	if r.mirror {
		return r.common
	}
	return gitDir(r.git.dir)
}

// join returns a commit that has the work of two lines, with the markers of any conflict.
func (r *Repo) join(ctx context.Context, ours, theirs, message string) (string, error) {
	fork, err := r.git.fork(ctx, ours, theirs)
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
	return r.git.commit(ctx, applied.Tree, message, ours, theirs)
}
