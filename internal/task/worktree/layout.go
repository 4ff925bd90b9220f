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

// besideLink ends the folder of a worktree whose name is a neighbour's. No name ends so.
const besideLink = "_"

// place returns the folder of a worktree: where it is, or else where it will be made.
func (r *Repo) place(name string) string {
	layout := r.layout()
	if dir, found := findIn(r.homes(layout), name); found {
		return dir
	}
	return r.newPlace(r.area(layout), name)
}

// findIn returns the folder of a worktree in the first of the homes that has it.
func findIn(homes []string, name string) (dir string, found bool) {
	for _, home := range homes {
		for _, folder := range []string{name + besideLink, name} {
			if dir := filepath.Join(home, folder); isFolder(dir) {
				return dir, true
			}
		}
	}
	return "", false
}

func (r *Repo) newPlace(area project.Area, name string) string {
	if r.isNeighbour(filepath.Dir(r.top()), name, area) {
		name += besideLink
	}
	return filepath.Join(area.Dir, name)
}

// nameAt returns the name of the worktree that has this place.
func nameAt(dir string) string { return strings.TrimSuffix(filepath.Base(dir), besideLink) }

// homes lists the folders that may hold worktrees, the current one first.
func (r *Repo) homes(layout project.Layout) []string {
	var dirs []string
	if area := r.area(layout); project.Owner(area.Root) != "" || !exists(area.Root) {
		dirs = append(dirs, area.Dir)
	}
	for _, area := range layout.Former {
		dirs = append(dirs, area.Dir)
	}
	return append(dirs, r.root.InnerWorktrees())
}

// owns reports a folder that is the place of one of crux's worktrees.
func (r *Repo) owns(dir string) bool {
	inHome := func(home string) bool { return sameFile(filepath.Dir(dir), home) }
	return slices.ContainsFunc(r.homes(r.layout()), inHome) && !isUsers(dir)
}

// isUsers reports a clone or a worktree that the user has made among crux's.
func isUsers(dir string) bool {
	record := gitDir(dir)
	return !strings.HasPrefix(filepath.Base(dir), "_") && !hollow(dir) &&
		exists(filepath.Join(record, "HEAD")) && !exists(filepath.Join(record, notesFile))
}

// names lists the worktrees that git knows of or that have a folder, and the folders set aside.
func (r *Repo) names() []string {
	names := r.records()
	for _, home := range r.homes(r.layout()) {
		for _, dir := range r.foldersIn(home) {
			names[nameAt(dir)] = ""
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// foldersIn lists crux's own folders in a home. A link is never one of them.
func (r *Repo) foldersIn(home string) []string {
	entries, _ := os.ReadDir(home)
	records := r.records()
	var dirs []string
	for _, entry := range entries {
		dir := filepath.Join(home, entry.Name())
		if !entry.IsDir() || project.Owner(dir) != "" || r.isLevel(dir) {
			continue
		}
		known := strings.HasPrefix(entry.Name(), "_") || records[nameAt(dir)] != "" || exists(filepath.Join(dir, ".git"))
		if home == r.root.InnerWorktrees() || known && !isUsers(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// isLevel reports a folder between a root and its worktrees.
func (r *Repo) isLevel(dir string) bool {
	return slices.ContainsFunc(r.layout().Areas(), func(area project.Area) bool { return fileutil.Holds(dir, area.Dir) })
}

// records returns git's folders for crux's worktrees, by the worktrees' names.
func (r *Repo) records() map[string]string {
	records := map[string]string{}
	for record, dir := range r.allRecords() {
		if r.owns(dir) {
			records[nameAt(dir)] = record
		}
	}
	return records
}

// allRecords maps git's folder for each linked worktree to where it takes that to be.
func (r *Repo) allRecords() map[string]string {
	records := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(r.common, "worktrees"))
	for _, entry := range entries {
		record := filepath.Join(r.common, "worktrees", entry.Name())
		records[record] = recordedPlace(record)
	}
	return records
}

func recordedPlace(record string) string {
	return filepath.Dir(within(record, readLine(filepath.Join(record, "gitdir"))))
}

// isFolder is false for a link to one.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// TopOnNode returns the top of the worktree of a node that holds dir.
func TopOnNode(root project.Project, dir string) string {
	r := OnNode(root)
	homes := r.homes(r.layout())
	for dir != filepath.Dir(dir) && !slices.Contains(homes, filepath.Dir(dir)) {
		dir = filepath.Dir(dir)
	}
	return dir
}
