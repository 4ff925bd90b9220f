package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"crux/internal/fileutil"
	"crux/internal/project"
)

// RemoveEmptyRoots removes the root folders that no longer hold a worktree.
func (r *Repo) RemoveEmptyRoots(ctx context.Context) error {
	unlock, err := r.lock(ctx, listLock)
	if err != nil {
		return err
	}
	defer unlock()
	return r.removeEmptyRoots()
}

func (r *Repo) removeEmptyRoots() error {
	legacyDir := r.project.LegacyWorktreeDir()
	if len(r.foldersIn(legacyDir)) == 0 {
		removeIfEmpty(legacyDir, ".gitignore")
	}
	layout := r.layout()
	areas := layout.Areas()
	current := r.currentArea(layout)
	if !slices.Contains(areas, current) && project.Owner(current.Root) == r.project {
		areas = append(areas, current)
	}
	var kept []project.Area
	for _, area := range areas {
		if len(r.foldersIn(area.Dir)) > 0 || !fileutil.Exists(area.Root) {
			kept = append(kept, area)
		}
	}
	if len(kept) == len(areas) {
		return nil
	}
	for _, area := range areas {
		if !slices.Contains(kept, area) {
			removeArea(area, kept)
		}
	}
	isRemoved := func(area project.Area) bool { return !slices.Contains(kept, area) }
	layout.Former = slices.DeleteFunc(layout.Former, isRemoved)
	if isRemoved(layout.Current) {
		layout.Current = project.Area{}
	}
	return r.saveLayout(layout)
}

// removeArea removes an area's folders and links. It leaves anything that crux did not create, and
// the folders that the area shares with a kept one.
func removeArea(area project.Area, kept []project.Area) {
	for dir := area.Dir; fileutil.Contains(area.Root, dir); dir = filepath.Dir(dir) {
		shared := func(other project.Area) bool { return other.Root == area.Root && fileutil.Contains(dir, other.Dir) }
		if slices.ContainsFunc(kept, shared) {
			return
		}
		_ = setLinks(filepath.Join(dir, geminiFolder), nil)
		removeIfEmpty(filepath.Join(dir, geminiFolder))
		_ = setLinks(dir, nil)
		_ = os.Remove(filepath.Join(dir, project.OwnerFile))
		removeIfEmpty(dir, ".gitignore")
	}
	if parent := filepath.Dir(area.Root); filepath.Base(parent) == homeFolder {
		removeIfEmpty(parent)
	}
}
