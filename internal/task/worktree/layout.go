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

// This file finds the folders of worktrees. The rest of the package knows a worktree by its name.
//
// A root is a folder that crux creates for worktrees, such as ../shop-crux. An area is a root
// together with the folder in it that holds the worktrees (see project.Area). An admin dir is git's
// folder for one linked worktree, .git/worktrees/NAME.

// dirOf returns the folder of a worktree. If the worktree does not exist, that is where it would be
// created.
func (r *Repo) dirOf(name string) string {
	layout := r.layout()
	if dir, found := findWorktree(r.parentDirs(layout), name); found {
		return dir
	}
	return r.newDir(r.currentArea(layout), name)
}

// findWorktree looks for a worktree's folder in each of the parents in turn.
func findWorktree(parents []string, name string) (dir string, found bool) {
	for _, parent := range parents {
		for _, folder := range []string{name + project.ClashSuffix, name} {
			if dir := filepath.Join(parent, folder); isFolder(dir) {
				return dir, true
			}
		}
	}
	return "", false
}

// newDir returns the folder that a new worktree gets in an area.
func (r *Repo) newDir(area project.Area, name string) string {
	if r.needsSiblingLink(filepath.Dir(r.checkoutDir()), name, area) {
		name += project.ClashSuffix
	}
	return filepath.Join(area.Dir, name)
}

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
	return append(dirs, r.project.LegacyWorktreeDir())
}

// isCruxWorktree reports whether dir is the folder of one of crux's worktrees.
func (r *Repo) isCruxWorktree(dir string) bool {
	isParent := func(parent string) bool { return sameFile(filepath.Dir(dir), parent) }
	return slices.ContainsFunc(r.parentDirs(r.layout()), isParent) && !isUsersCheckout(dir)
}

// isUsersCheckout reports whether dir is a clone or a worktree that the user has created among
// crux's.
func isUsersCheckout(dir string) bool {
	adminDir := gitDir(dir)
	return !strings.HasPrefix(filepath.Base(dir), "_") && !hasNoFiles(dir) &&
		fileutil.Exists(filepath.Join(adminDir, "HEAD")) && !fileutil.Exists(filepath.Join(adminDir, notesFile))
}

// worktreeNames lists the worktrees that git knows of or that have a folder, and the folders of
// moved files.
func (r *Repo) worktreeNames() []string {
	names := r.adminDirs()
	for _, parent := range r.parentDirs(r.layout()) {
		for _, dir := range r.foldersIn(parent) {
			names[project.WorktreeName(dir)] = ""
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// foldersIn lists the folders in parent that crux created. It never lists a link.
func (r *Repo) foldersIn(parent string) []string {
	entries, _ := os.ReadDir(parent)
	adminDirs := r.adminDirs()
	var dirs []string
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if !entry.IsDir() || project.Owner(dir) != "" || r.isAreaDir(dir) {
			continue
		}
		known := strings.HasPrefix(entry.Name(), "_") || adminDirs[project.WorktreeName(dir)] != "" || fileutil.Exists(filepath.Join(dir, ".git"))
		if parent == r.project.LegacyWorktreeDir() || known && !isUsersCheckout(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// isAreaDir reports whether dir is an area's folder for worktrees, or above one.
func (r *Repo) isAreaDir(dir string) bool {
	return slices.ContainsFunc(r.layout().Areas(), func(area project.Area) bool { return fileutil.Contains(dir, area.Dir) })
}

// adminDirs returns the admin dirs of crux's worktrees, by worktree name.
func (r *Repo) adminDirs() map[string]string {
	adminDirs := map[string]string{}
	for adminDir, dir := range r.allAdminDirs() {
		if r.isCruxWorktree(dir) {
			adminDirs[project.WorktreeName(dir)] = adminDir
		}
	}
	return adminDirs
}

// allAdminDirs maps the admin dir of every linked worktree to the worktree's registered folder.
func (r *Repo) allAdminDirs() map[string]string {
	adminDirs := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(r.commonDir, "worktrees"))
	for _, entry := range entries {
		adminDir := filepath.Join(r.commonDir, "worktrees", entry.Name())
		adminDirs[adminDir] = registeredDir(adminDir)
	}
	return adminDirs
}

// registeredDir returns the folder in which git believes a worktree to be.
func registeredDir(adminDir string) string {
	return filepath.Dir(absPath(adminDir, readText(filepath.Join(adminDir, "gitdir"))))
}
