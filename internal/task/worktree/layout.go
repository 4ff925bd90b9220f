package worktree

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
)

// This file says where the worktrees are. The rest of the package knows them by name.

// clashSuffix ends the folder of a worktree whose name is a neighbour's. No name ends so.
const clashSuffix = "_"

// dirOf returns the folder of a worktree: where it is, or else where it will be made.
func (r *Repo) dirOf(name string) string {
	layout := r.layout()
	if dir, found := findWorktree(r.parentDirs(layout), name); found {
		return dir
	}
	return r.newDir(r.currentArea(layout), name)
}

// findWorktree returns the folder of a worktree in the first of the homes that has it.
func findWorktree(parents []string, name string) (dir string, found bool) {
	for _, parent := range parents {
		for _, folder := range []string{name + clashSuffix, name} {
			if dir := filepath.Join(parent, folder); isFolder(dir) {
				return dir, true
			}
		}
	}
	return "", false
}

func (r *Repo) newDir(area project.Area, name string) string {
	if r.needsSiblingLink(filepath.Dir(r.checkoutDir()), name, area) {
		name += clashSuffix
	}
	return filepath.Join(area.Dir, name)
}

// nameOf returns the name of the worktree that has this place.
func nameOf(dir string) string { return strings.TrimSuffix(filepath.Base(dir), clashSuffix) }

// parentDirs lists the folders that may hold worktrees, the current one first.
func (r *Repo) parentDirs(layout project.Layout) []string {
	var dirs []string
	current := r.currentArea(layout)
	if project.Owner(current.Root) != "" || !fileutil.Exists(current.Root) {
		dirs = append(dirs, current.Dir)
	}
	for _, area := range layout.Former {
		dirs = append(dirs, area.Dir)
	}
	return append(dirs, r.project.InnerWorktrees())
}

// isCruxWorktree reports a folder that is the place of one of crux's worktrees.
func (r *Repo) isCruxWorktree(dir string) bool {
	isParent := func(parent string) bool { return sameFile(filepath.Dir(dir), parent) }
	return slices.ContainsFunc(r.parentDirs(r.layout()), isParent) && !isUsersCheckout(dir)
}

// isUsersCheckout reports a clone or a worktree that the user has made among crux's.
func isUsersCheckout(dir string) bool {
	adminDir := gitDir(dir)
	return !strings.HasPrefix(filepath.Base(dir), "_") && !hasNoFiles(dir) &&
		fileutil.Exists(filepath.Join(adminDir, "HEAD")) && !fileutil.Exists(filepath.Join(adminDir, notesFile))
}

// worktreeNames lists the worktrees that git knows of or that have a folder, and the folders set aside.
func (r *Repo) worktreeNames() []string {
	names := r.adminDirs()
	for _, parent := range r.parentDirs(r.layout()) {
		for _, dir := range r.foldersIn(parent) {
			names[nameOf(dir)] = ""
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// foldersIn lists crux's own folders in a home. A link is never one of them.
func (r *Repo) foldersIn(parent string) []string {
	entries, _ := os.ReadDir(parent)
	adminDirs := r.adminDirs()
	var dirs []string
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if !entry.IsDir() || project.Owner(dir) != "" || r.isAreaDir(dir) {
			continue
		}
		known := strings.HasPrefix(entry.Name(), "_") || adminDirs[nameOf(dir)] != "" || fileutil.Exists(filepath.Join(dir, ".git"))
		if parent == r.project.InnerWorktrees() || known && !isUsersCheckout(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// isAreaDir reports a folder between a root and its worktrees.
func (r *Repo) isAreaDir(dir string) bool {
	return slices.ContainsFunc(r.layout().Areas(), func(area project.Area) bool { return fileutil.Holds(dir, area.Dir) })
}

// adminDirs returns git's folders for crux's worktrees, by the worktrees' names.
func (r *Repo) adminDirs() map[string]string {
	adminDirs := map[string]string{}
	for adminDir, dir := range r.allAdminDirs() {
		if r.isCruxWorktree(dir) {
			adminDirs[nameOf(dir)] = adminDir
		}
	}
	return adminDirs
}

// allAdminDirs maps git's folder for each linked worktree to where it takes that to be.
func (r *Repo) allAdminDirs() map[string]string {
	adminDirs := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(r.commonDir, "worktrees"))
	for _, entry := range entries {
		adminDir := filepath.Join(r.commonDir, "worktrees", entry.Name())
		adminDirs[adminDir] = registeredDir(adminDir)
	}
	return adminDirs
}

func registeredDir(adminDir string) string {
	return filepath.Dir(absPath(adminDir, readText(filepath.Join(adminDir, "gitdir"))))
}

// TopOnNode returns the top of the worktree of a node that holds dir.
func TopOnNode(proj project.Project, dir string) string {
	r := OnNode(proj)
	parents := r.parentDirs(r.layout())
	for dir != filepath.Dir(dir) && !slices.Contains(parents, filepath.Dir(dir)) {
		dir = filepath.Dir(dir)
	}
	return dir
}
