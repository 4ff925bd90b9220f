package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/proc"
	"crux/internal/project"
)

// HasWorktrees reports whether a project may have worktrees. It runs no git.
func HasWorktrees(proj project.Project) bool {
	return fileutil.Exists(proj.LegacyWorktreeDir()) || len(proj.Layout().Areas()) > 0
}

// SetRoot applies worktrees.root to new worktrees. Existing ones stay where they are until
// Relocate.
func (r *Repo) SetRoot(ctx context.Context, work config.Work) error {
	unlock, err := r.lock(ctx, listLock)
	if err != nil {
		return err
	}
	defer unlock()
	layout := r.layout()
	if len(layout.Areas()) == 0 { // a new depth would change the links of worktrees that are in use
		layout.Depth = r.dependencyDepth(ctx, work)
	} else if layout.Project == r.project && layout.Configured == work.Root {
		return nil
	}
	return r.chooseArea(layout, work)
}

// chooseArea turns the current area into a former one, and stores the layout for work's root. If
// that root already exists, its area becomes current.
func (r *Repo) chooseArea(layout project.Layout, work config.Work) error {
	layout.Configured = work.Root
	layout.Former = layout.Areas()
	layout.Current = project.Area{}
	if area := r.currentArea(layout); project.Owner(area.Root) != "" {
		layout.Current = area
	}
	return r.saveLayout(layout)
}

// Relocate is SetRoot for the start of a supervisor or a node, which must hold the project's lock
// and have called KillOrphans. It also moves the existing worktrees to the root, unless agents are
// still running. A worktree that cannot move stays usable where it is, and causes a warning.
func (r *Repo) Relocate(ctx context.Context, work config.Work) (warnings []error, err error) {
	if len(proc.Family{Mark: r.project.MarkPrefix()}.Members()) > 0 {
		if err := r.SetRoot(ctx, work); err != nil {
			return nil, err
		}
		return r.relinkAll(ctx)
	}
	unlock, err := r.lock(ctx, listLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	layout := r.layout()
	original := layout.Project
	layout.Depth = r.dependencyDepth(ctx, work)
	if err := r.chooseArea(layout, work); err != nil {
		return nil, err
	}
	for _, parent := range r.parentDirs(r.layout()) {
		fileutil.CleanUpMoves(parent)
		for _, dir := range r.foldersIn(parent) {
			if err := r.relocate(ctx, dir); err != nil {
				warnings = append(warnings, fmt.Errorf("move the worktree %s: %w; the next start tries again", dir, err))
			}
		}
	}
	if original != "" && original != r.project {
		if err := r.copyWorktreesFrom(ctx, original); err != nil {
			err = fmt.Errorf("copy the worktrees of %s: %w; their uncommitted work is only there", original, err)
			warnings = append(warnings, err)
		}
	}
	if err := r.removeEmptyRoots(); err != nil {
		return warnings, err
	}
	return warnings, r.linkSiblings()
}

// relinkAll repairs the worktrees without moving them. The project may have moved while its agents
// were running.
func (r *Repo) relinkAll(ctx context.Context) (warnings []error, err error) {
	unlock, err := r.lock(ctx, listLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for _, parent := range r.parentDirs(r.layout()) {
		for _, dir := range r.foldersIn(parent) {
			if err := r.relink(ctx, dir); err != nil {
				warnings = append(warnings, fmt.Errorf("repair the worktree %s: %w; the next start tries again", dir, err))
			}
		}
	}
	return warnings, r.linkSiblings()
}

// relocate moves one worktree to the current area, or finishes a move that was interrupted.
func (r *Repo) relocate(ctx context.Context, dir string) error {
	name := project.WorktreeName(dir)
	if name == "_merge" || strings.HasPrefix(name, "_check.") { // disposable worktrees of an earlier release
		return errors.Join(os.RemoveAll(r.adminDirs()[name]), fileutil.RemoveTree(dir))
	}
	to := r.newDir(r.currentArea(r.layout()), name)
	if to == dir {
		return r.relink(ctx, dir)
	}
	if err := r.prepareRoot(); err != nil {
		return err
	}
	if r.dirOf(name) != dir || fileutil.Exists(to) {
		return r.moveAside(ctx, dir, filepath.Dir(to))
	}
	if err := r.lockForMove(dir); err != nil {
		return err
	}
	if err := fileutil.Move(ctx, dir, to, r.git.MarkEnv()); err != nil {
		return err
	}
	return r.relink(ctx, to)
}

// moveAside saves the files of a worktree whose name is already taken in parent. They get a new
// folder there, without the link to git.
func (r *Repo) moveAside(ctx context.Context, dir, parent string) error {
	if err := os.Remove(filepath.Join(dir, ".git")); err != nil && !fileutil.Exists(dir) {
		return err
	}
	return fileutil.Move(ctx, dir, unusedSiblingDir(filepath.Join(parent, project.WorktreeName(dir))), r.git.MarkEnv())
}

// copyWorktreesFrom gives a copied project its own copies of the original's worktrees, to which its
// admin dirs still point. A worktree that has moved on to other work since the copy is only
// unregistered.
func (r *Repo) copyWorktreesFrom(ctx context.Context, original project.Project) error {
	for adminDir, dir := range r.allAdminDirs() {
		origin, found := project.OriginOf(dir)
		originalAdminDir := gitDir(dir)
		isOriginals := found && origin.Project == original && !sameFile(originalAdminDir, adminDir)
		if !isOriginals || !fileutil.Exists(filepath.Join(adminDir, notesFile)) {
			continue
		}
		same := func(file string) bool {
			return readText(filepath.Join(adminDir, file)) == readText(filepath.Join(originalAdminDir, file))
		}
		name := project.WorktreeName(dir)
		if strings.HasPrefix(name, "_") || !same("HEAD") || !same(notesFile) {
			if err := os.RemoveAll(adminDir); err != nil {
				return err
			}
			continue
		}
		if err := r.prepareRoot(); err != nil {
			return err
		}
		if err := fileutil.Copy(ctx, dir, r.dirOf(name), r.git.MarkEnv()); err != nil {
			return err
		}
		if err := r.relink(ctx, r.dirOf(name)); err != nil {
			return err
		}
	}
	return nil
}
