package worktree

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// This file says where the worktrees are. The rest of the package knows them by name.

// place returns the folder of a worktree.
func (r *Repo) place(name string) string { return r.root.Worktrees(name) }

// owns reports a folder that is the place of one of crux's worktrees.
func (r *Repo) owns(dir string) bool { return sameFile(filepath.Dir(dir), r.place("")) }

// prepareRoot readies the folder that holds the worktrees.
func (r *Repo) prepareRoot() error { return ignoredFolder(r.place("")) }

// names lists the worktrees that git knows of or that have a folder, and the folders set aside.
func (r *Repo) names() []string {
	names := r.records()
	entries, _ := os.ReadDir(r.place(""))
	for _, entry := range entries {
		if entry.IsDir() {
			names[entry.Name()] = ""
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// records returns git's folders for crux's worktrees, by the worktrees' names.
func (r *Repo) records() map[string]string {
	records := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(r.common, "worktrees"))
	for _, entry := range entries {
		record := filepath.Join(r.common, "worktrees", entry.Name())
		if dir := filepath.Dir(within(record, readLine(filepath.Join(record, "gitdir")))); r.owns(dir) {
			records[filepath.Base(dir)] = record
		}
	}
	return records
}
