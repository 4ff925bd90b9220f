package worktree

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/task/worktree/git"
)

// The Gemini CLI adapter adds an entry that contains adapterMark to adapterFile in an agent's
// folder.
const adapterFile, adapterMark = ".gemini/settings.json", "Added by crux"

// isAdapterFile reports whether path is a settings file that the adapter has written to.
func (w *worktree) isAdapterFile(path string) bool {
	return strings.HasSuffix("/"+path, "/"+adapterFile) && strings.Contains(readText(filepath.Join(w.git.Dir, path)), adapterMark)
}

// snapshot is the state of all of a worktree's files, including those that git was told to skip.
type snapshot struct {
	// tree is the id of a tree of the files that can be committed. The scratch index holds the same
	// files.
	tree string
	// excluded holds the other files, by path.
	excluded map[string]excludedPath
}

// scratchGit returns a client that uses the scratch index, so that the agent's index stays as it
// is.
func (w *worktree) scratchGit() git.Client {
	g := w.git
	g.IndexFile = w.scratchIndex
	return g
}

// takeSnapshot reads the worktree's files. A file that the commit start has is never excluded,
// whatever its name.
func (w *worktree) takeSnapshot(ctx context.Context, start string) (snapshot, error) {
	g := w.scratchGit()
	if err := copyIndex(w.gitPath("index"), g.IndexFile); err != nil {
		return snapshot{}, err
	}
	index, err := g.ListIndex(ctx)
	if err != nil {
		return snapshot{}, err
	}
	if err := g.ClearIndexFlags(ctx, index, true); err != nil {
		return snapshot{}, err
	}
	found, err := w.inspectSubmodules(ctx, index, start)
	if err != nil {
		return snapshot{}, err
	}
	s, err := w.statusWithNestedRepos(ctx, start)
	if err != nil {
		return snapshot{}, err
	}
	s.Untracked = slices.DeleteFunc(s.Untracked, w.isPlacedByCrux)
	s.Ignored = slices.DeleteFunc(s.Ignored, w.isPlacedByCrux)
	staged, err := g.List(ctx, "diff-index", "-z", "--cached", "--name-only", "--no-renames", "--diff-filter=A", start)
	if err != nil {
		return snapshot{}, err
	}
	staged = slices.DeleteFunc(staged, w.isPlacedByCrux)
	unwanted, err := w.findSecretsAndGenerated(ctx, slices.Concat(staged, s.Untracked, s.Repositories), start)
	if err != nil {
		return snapshot{}, err
	}
	if err := w.keepMovedFiles(ctx, unwanted, s.Deleted, start); err != nil {
		return snapshot{}, err
	}
	maps.Copy(found, w.inspectClones(ctx, s.Repositories))
	maps.Copy(found, w.ignoredWork(s.Ignored))
	maps.Copy(found, unwanted)

	isUnwanted := func(path string) bool { return isExcludedIn(unwanted, path) }
	added := slices.DeleteFunc(slices.Concat(w.repo.reallyModified(ctx, g, s.Modified), s.Untracked), isUnwanted)
	removed := s.Deleted
	for _, path := range staged {
		if isUnwanted(path) {
			removed = append(removed, path)
		}
	}
	if err := g.UpdateIndex(ctx, removed, "--force-remove", "--stdin"); err != nil {
		return snapshot{}, err
	}
	if err := g.UpdateIndex(ctx, added, "--add", "--remove", "--replace", "--stdin"); err != nil {
		return snapshot{}, err
	}
	tree, err := g.Output(ctx, "write-tree")
	return snapshot{tree: tree, excluded: found}, err
}

func (w *worktree) isPlacedByCrux(path string) bool { return w.Copied[path] || w.isAdapterFile(path) }

// reallyModified returns the paths whose files differ from what a checkout of g's index would
// write. git itself also reports a file as modified if an attribute, such as eol, began to apply to
// it after it was committed.
func (r *Repo) reallyModified(ctx context.Context, g git.Client, paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	dir, remove, err := r.scratchDir()
	if err != nil {
		return paths
	}
	defer remove()
	// A file that this fails to write counts as modified.
	_ = g.WithPaths(paths).Run(ctx, "checkout-index", "-z", "-q", "--prefix="+dir+"/", "--stdin")
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return sameContent(filepath.Join(g.Dir, path), filepath.Join(dir, path))
	})
}

// treeWithoutCruxFiles returns a snapshot's tree without the files that crux put in the worktree,
// even if the agent staged or committed them. Each such file gets its version from before the setup
// command, or from the commit start.
func (w *worktree) treeWithoutCruxFiles(ctx context.Context, snap snapshot, start string) (string, error) {
	changes, err := w.git.DiffTrees(ctx, start, snap.tree)
	if err != nil {
		return "", err
	}
	restore := map[string]string{}
	for path, c := range changes {
		made, bySetup := w.SetupChanges[path]
		switch {
		case w.Copied[path]:
			restore[path] = c.Old
		case bySetup && made.New == c.New:
			restore[path] = made.Old
		case w.isAdapterFile(path):
			// If start already has all of the adapter's entries, the change is the agent's.
			old, _ := w.git.Output(ctx, "cat-file", "blob", start+":"+path)
			if strings.Count(old, adapterMark) < strings.Count(readText(filepath.Join(w.git.Dir, path)), adapterMark) {
				restore[path] = c.Old
			}
		}
	}
	return w.repo.replaceEntries(ctx, snap.tree, restore)
}
