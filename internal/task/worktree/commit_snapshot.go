package worktree

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Gemini CLI's adapter adds an entry with this mark to this file in an agent's folder.
const adapterFile, adapterMark = ".gemini/settings.json", "Added by crux"

func (w *worktree) isAdapterFile(path string) bool {
	return strings.HasSuffix("/"+path, "/"+adapterFile) && strings.Contains(readText(filepath.Join(w.git.dir, path)), adapterMark)
}

// snapshot is a worktree's files at one time, whatever git was told to overlook.
type snapshot struct {
	// tree has those that can be committed. They are in the scratch index too.
	tree string
	// excluded has the others, by path.
	excluded map[string]excludedPath
}

// scratchGit runs git with an index of crux's own, so that the agent's stays as it is.
func (w *worktree) scratchGit() git {
	g := w.git
	g.index = w.scratchIndex
	return g
}

// takeSnapshot looks at the files. What start has is never left out, whatever its name.
func (w *worktree) takeSnapshot(ctx context.Context, start string) (snapshot, error) {
	g := w.scratchGit()
	if err := copyIndex(w.gitPath("index"), g.index); err != nil {
		return snapshot{}, err
	}
	index, err := g.staged(ctx)
	if err != nil {
		return snapshot{}, err
	}
	if err := g.unflag(ctx, index, true); err != nil {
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
	s.untracked = slices.DeleteFunc(s.untracked, w.isPlacedByCrux)
	s.ignored = slices.DeleteFunc(s.ignored, w.isPlacedByCrux)
	staged, err := g.list(ctx, "diff-index", "-z", "--cached", "--name-only", "--no-renames", "--diff-filter=A", start)
	if err != nil {
		return snapshot{}, err
	}
	staged = slices.DeleteFunc(staged, w.isPlacedByCrux)
	unwanted, err := w.findSecretsAndGenerated(ctx, slices.Concat(staged, s.untracked, s.repositories), start)
	if err != nil {
		return snapshot{}, err
	}
	if err := w.keepMovedFiles(ctx, unwanted, s.deleted, start); err != nil {
		return snapshot{}, err
	}
	maps.Copy(found, w.inspectClones(ctx, s.repositories))
	maps.Copy(found, w.ignoredWork(s.ignored))
	maps.Copy(found, unwanted)

	isUnwanted := func(path string) bool { return isExcludedIn(unwanted, path) }
	added := slices.DeleteFunc(slices.Concat(w.repo.reallyModified(ctx, g, s.changed), s.untracked), isUnwanted)
	removed := s.deleted
	for _, path := range staged {
		if isUnwanted(path) {
			removed = append(removed, path)
		}
	}
	if err := g.update(ctx, removed, "--force-remove", "--stdin"); err != nil {
		return snapshot{}, err
	}
	if err := g.update(ctx, added, "--add", "--remove", "--replace", "--stdin"); err != nil {
		return snapshot{}, err
	}
	tree, err := g.run(ctx, "write-tree")
	return snapshot{tree: tree, excluded: found}, err
}

func (w *worktree) isPlacedByCrux(path string) bool { return w.Copied[path] || w.isAdapterFile(path) }

// reallyModified returns those of paths whose files are not what g's index would give.
// git also takes one for changed if an attribute, such as eol, came to cover it after it was committed.
func (r *Repo) reallyModified(ctx context.Context, g git, paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	dir, remove, err := r.scratchDir()
	if err != nil {
		return paths
	}
	defer remove()
	_ = g.withPaths(paths).do(ctx, "checkout-index", "-z", "-q", "--prefix="+dir+"/", "--stdin") // what it cannot write differs
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return sameContent(filepath.Join(g.dir, path), filepath.Join(dir, path))
	})
}

func sameContent(a, b string) bool {
	first, firstErr := os.Lstat(a)
	second, secondErr := os.Lstat(b)
	if firstErr != nil || secondErr != nil || !first.Mode().IsRegular() || !second.Mode().IsRegular() {
		return false
	}
	if first.Size() != second.Size() || first.Mode()&0o100 != second.Mode()&0o100 {
		return false
	}
	firstData, firstErr := os.ReadFile(a)
	secondData, secondErr := os.ReadFile(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(firstData, secondData)
}

// treeWithoutCruxFiles returns a snapshot's tree without what crux put there, even if the agent has
// staged or committed that. Such a file is as it was before the set-up, or at start.
func (w *worktree) treeWithoutCruxFiles(ctx context.Context, snap snapshot, start string) (string, error) {
	changes, err := w.git.changes(ctx, start, snap.tree)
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
			// Where the whole entry is committed already, a change is the agent's.
			old, _ := w.git.run(ctx, "cat-file", "blob", start+":"+path)
			if strings.Count(old, adapterMark) < strings.Count(readText(filepath.Join(w.git.dir, path)), adapterMark) {
				restore[path] = c.Old
			}
		}
	}
	return w.repo.replaceEntries(ctx, snap.tree, restore)
}

// replaceEntries returns a tree in which some paths have other entries.
func (r *Repo) replaceEntries(ctx context.Context, tree string, replaced map[string]string) (string, error) {
	if len(replaced) == 0 {
		return tree, nil
	}
	g, remove, err := r.scratchIndex(ctx, tree)
	if err != nil {
		return "", err
	}
	defer remove()
	var lines []string
	for path, entry := range replaced {
		lines = append(lines, entry+"\t"+path)
	}
	slices.Sort(lines) // removals first, in case a folder replaces a file
	if err := g.update(ctx, lines, "--replace", "--index-info"); err != nil {
		return "", err
	}
	return g.run(ctx, "write-tree")
}
