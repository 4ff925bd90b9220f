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

// HasWorktrees reports whether a project may have any, without running git.
func HasWorktrees(proj project.Project) bool {
	return fileutil.Exists(proj.InnerWorktrees()) || len(proj.Layout().Areas()) > 0
}

// SetRoot has new worktrees made where work says. Those that exist stay until Relocate.
func (r *Repo) SetRoot(ctx context.Context, work config.Work) error {
	unlock, err := r.lock(ctx, listLock)
	if err != nil {
		return err
	}
	defer unlock()
	layout := r.layout()
	if len(layout.Areas()) == 0 { // otherwise the links of worktrees in use would change
		layout.Depth = r.dependencyDepth(ctx, work)
	} else if layout.Project == r.project && layout.Configured == work.Root {
		return nil
	}
	return r.chooseArea(layout, work)
}

func (r *Repo) chooseArea(layout project.Layout, work config.Work) error {
	layout.Configured = work.Root
	layout.Former = layout.Areas()
	layout.Current = project.Area{}
	if area := r.currentArea(layout); project.Owner(area.Root) != "" {
		layout.Current = area
	}
	return r.saveLayout(layout)
}

// Relocate is SetRoot for the start of a supervisor or a node, which has the project's lock
// and has ended the strays. Unless agents have outlived the last one, it also moves the
// worktrees there. One that cannot move stays usable where it is, and is among the warnings.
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

// relinkAll mends the worktrees where they are, as the project may have moved under its agents.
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

// relocate brings one folder to its place, or finishes doing so.
func (r *Repo) relocate(ctx context.Context, dir string) error {
	name := nameOf(dir)
	if name == "_merge" || strings.HasPrefix(name, "_check.") { // an earlier release's, and nobody's work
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

// moveAside keeps the files of a folder whose name another has by now.
func (r *Repo) moveAside(ctx context.Context, dir, parent string) error {
	if err := os.Remove(filepath.Join(dir, ".git")); err != nil && !fileutil.Exists(dir) {
		return err
	}
	return fileutil.Move(ctx, dir, unusedSiblingDir(filepath.Join(parent, nameOf(dir))), r.git.MarkEnv())
}

// copyWorktreesFrom gives a copied project its own copies of the original's worktrees, which git's
// records in it still name. One that has gone on to other work since is only forgotten.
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
		name := nameOf(dir)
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
