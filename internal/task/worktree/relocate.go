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
func HasWorktrees(root project.Project) bool {
	return exists(root.InnerWorktrees()) || len(root.Layout().Areas()) > 0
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
		layout.Depth = r.depth(ctx, work)
	} else if layout.Project == r.root && layout.Configured == work.Root {
		return nil
	}
	return r.chooseAgain(layout, work)
}

func (r *Repo) chooseAgain(layout project.Layout, work config.Work) error {
	layout.Configured = work.Root
	layout.Former = layout.Areas()
	layout.Current = project.Area{}
	if area := r.area(layout); project.Owner(area.Root) != "" {
		layout.Current = area
	}
	return r.store(layout)
}

// Relocate is SetRoot for the start of a supervisor or a node, which has the project's lock
// and has ended the strays. Unless agents have outlived the last one, it also moves the
// worktrees there. One that cannot move stays usable where it is, and is among the warnings.
func (r *Repo) Relocate(ctx context.Context, work config.Work) (warnings []error, err error) {
	if len(proc.Family{Mark: r.root.MarkPrefix()}.Members()) > 0 {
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
	layout.Depth = r.depth(ctx, work)
	if err := r.chooseAgain(layout, work); err != nil {
		return nil, err
	}
	for _, home := range r.homes(r.layout()) {
		fileutil.RemoveRemains(home)
		for _, dir := range r.foldersIn(home) {
			if err := r.relocate(ctx, dir); err != nil {
				warnings = append(warnings, fmt.Errorf("move the worktree %s: %w; the next start tries again", dir, err))
			}
		}
	}
	if original != "" && original != r.root {
		if err := r.copyFrom(ctx, original); err != nil {
			warnings = append(warnings, fmt.Errorf("copy the worktrees of %s: %w; their uncommitted work is only there", original, err))
		}
	}
	if err := r.tidy(); err != nil {
		return warnings, err
	}
	return warnings, r.linkNeighbours()
}

// relinkAll mends the worktrees where they are, as the project may have moved under its agents.
func (r *Repo) relinkAll(ctx context.Context) (warnings []error, err error) {
	unlock, err := r.lock(ctx, listLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for _, home := range r.homes(r.layout()) {
		for _, dir := range r.foldersIn(home) {
			if err := r.relink(ctx, dir); err != nil {
				warnings = append(warnings, fmt.Errorf("mend the worktree %s: %w; the next start tries again", dir, err))
			}
		}
	}
	return warnings, r.linkNeighbours()
}

// relocate brings one folder to its place, or finishes doing so.
func (r *Repo) relocate(ctx context.Context, dir string) error {
	name := nameAt(dir)
	if name == "_merge" || strings.HasPrefix(name, "_check.") { // an earlier release's, and nobody's work
		return errors.Join(os.RemoveAll(r.records()[name]), fileutil.RemoveTree(dir))
	}
	to := r.newPlace(r.area(r.layout()), name)
	if to == dir {
		return r.relink(ctx, dir)
	}
	if err := r.prepareRoot(); err != nil {
		return err
	}
	if r.place(name) != dir || exists(to) {
		return r.moveAside(ctx, dir, filepath.Dir(to))
	}
	if err := r.shield(dir); err != nil {
		return err
	}
	if err := fileutil.Move(ctx, dir, to, r.git.markEntry()); err != nil {
		return err
	}
	return r.relink(ctx, to)
}

// moveAside keeps the files of a folder whose name another has by now.
func (r *Repo) moveAside(ctx context.Context, dir, home string) error {
	if err := os.Remove(filepath.Join(dir, ".git")); err != nil && !exists(dir) {
		return err
	}
	return fileutil.Move(ctx, dir, asideOf(filepath.Join(home, nameAt(dir))), r.git.markEntry())
}

// copyFrom gives a copied project its own copies of the original's worktrees, which git's
// records in it still name. One that has gone on to other work since is only forgotten.
func (r *Repo) copyFrom(ctx context.Context, original project.Project) error {
	for record, dir := range r.allRecords() {
		origin, found := project.OriginOf(dir)
		theirs := gitDir(dir)
		if !found || origin.Project != original || sameFile(theirs, record) || !exists(filepath.Join(record, notesFile)) {
			continue
		}
		same := func(file string) bool {
			return readLine(filepath.Join(record, file)) == readLine(filepath.Join(theirs, file))
		}
		name := nameAt(dir)
		if strings.HasPrefix(name, "_") || !same("HEAD") || !same(notesFile) {
			if err := os.RemoveAll(record); err != nil {
				return err
			}
			continue
		}
		if err := r.prepareRoot(); err != nil {
			return err
		}
		if err := fileutil.Copy(ctx, dir, r.place(name), r.git.markEntry()); err != nil {
			return err
		}
		if err := r.relink(ctx, r.place(name)); err != nil {
			return err
		}
	}
	return nil
}
