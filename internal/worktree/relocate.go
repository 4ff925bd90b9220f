package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"crux/internal/config"
	"crux/internal/pane"
	"crux/internal/proc"
	"crux/internal/project"
)

// A move between file systems leaves these beside the worktree until it is done: the copy
// while it is incomplete, and the original once it is no longer needed.
const incomplete, superseded = "~incomplete", "~superseded"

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
	if len(proc.Family{Mark: pane.Mark(r.root)}.Members()) > 0 {
		return nil, r.SetRoot(ctx, work)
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
		removeRemains(home)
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

func removeRemains(home string) {
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), incomplete) || strings.HasSuffix(entry.Name(), superseded) {
			_ = removeTree(filepath.Join(home, entry.Name())) // the next start tries again
		}
	}
}

// relocate brings one folder to its place, or finishes doing so.
func (r *Repo) relocate(ctx context.Context, dir string) error {
	name := nameAt(dir)
	if name == "_merge" || strings.HasPrefix(name, "_check.") { // an earlier release's, and nobody's work
		return errors.Join(os.RemoveAll(r.records()[name]), removeTree(dir))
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
	if err := r.moveTree(ctx, dir, to); err != nil {
		return err
	}
	return r.relink(ctx, to)
}

// moveAside keeps the files of a folder whose name another has by now.
func (r *Repo) moveAside(ctx context.Context, dir, home string) error {
	if err := os.Remove(filepath.Join(dir, ".git")); err != nil && !exists(dir) {
		return err
	}
	return r.moveTree(ctx, dir, asideOf(filepath.Join(home, nameAt(dir))))
}

// moveTree leaves the whole folder in at least one of the two places, whenever it is killed.
func (r *Repo) moveTree(ctx context.Context, from, to string) error {
	err := os.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := r.copyTree(ctx, from, to); err != nil {
		return err
	}
	if err := os.Rename(from, from+superseded); err != nil {
		return err
	}
	_ = removeTree(from + superseded) // the next start tries again
	return nil
}

func (r *Repo) copyTree(ctx context.Context, from, to string) error {
	partial := to + incomplete
	if err := removeTree(partial); err != nil {
		return err
	}
	out, err := command(ctx, "/", r.git.mark, "cp", "-RPp", from, partial).CombinedOutput()
	if err != nil {
		said, _, _ := strings.Cut(string(out), "\n")
		return errors.Join(fmt.Errorf("%s (%w)", said, err), removeTree(partial))
	}
	syscall.Sync() // the original goes next
	return os.Rename(partial, to)
}

// removeTree also removes read-only folders, such as Go's module cache.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	openUp(dir)
	return os.RemoveAll(dir)
}

// openUp lets the user read and write every folder in dir.
func openUp(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			openFolder(path, ".", map[string]bool{})
		}
		return nil
	})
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
		if err := r.copyTree(ctx, dir, r.place(name)); err != nil {
			return err
		}
		if err := r.relink(ctx, r.place(name)); err != nil {
			return err
		}
	}
	return nil
}
