package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"crux/internal/config"
	"crux/internal/fileutil"
)

// EnsureWorktree creates an agent's worktree if it is missing, and returns the agent's workdir
// inside it. It does not wait for a gate or a setup command.
func (r *Repo) EnsureWorktree(ctx context.Context, agent, workdir string, work config.Work) (string, error) {
	inside, err := r.workdirInCheckout(workdir)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(r.dirOf(worktreeName(agent)), inside)
	if r.isWorkdirReady(agent, inside) {
		return dir, nil
	}
	w, err := r.acquire(ctx, worktreeName(agent), work.Base)
	if err != nil {
		return "", err
	}
	defer w.unlock()
	if w.Branch == "" {
		if err := w.copyProjectFiles(ctx, work.Copy); err != nil {
			return "", err
		}
	}
	w.Workdir = inside
	return dir, errors.Join(os.MkdirAll(dir, 0o755), w.saveNotes())
}

// HasWorktree reports whether an agent has a worktree, even a broken one.
func (r *Repo) HasWorktree(agent string) bool { return fileutil.Exists(r.dirOf(worktreeName(agent))) }

// RemoveWorktree undoes an EnsureWorktree that created an agent's worktree, or failed while doing
// so.
func (r *Repo) RemoveWorktree(ctx context.Context, agent string) error {
	return r.Remove(ctx, Leftover{Kind: worktreeKind, Name: r.dirOf(worktreeName(agent))})
}

// isWorkdirReady reports whether EnsureWorktree would have nothing to do. inside is the workdir's
// path from the top of the worktree.
func (r *Repo) isWorkdirReady(agent, inside string) bool {
	w, isIntact := r.load(worktreeName(agent))
	return isIntact && w.Workdir == inside && w.isLinked() && fileutil.Exists(filepath.Join(w.git.Dir, inside))
}

// workdirInCheckout is pathInCheckout for the workdir of an agent with a worktree, which must be inside.
func (r *Repo) workdirInCheckout(workdir string) (string, error) {
	workdir = absPath(string(r.project), workdir)
	inside, err := r.pathInCheckout(workdir)
	if err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("the workdir %s is outside the repository %s; choose one inside it, or take out `worktree: true`",
			workdir, r.git.Dir)
	}
	return inside, nil
}

// pathInCheckout returns a folder's path relative to the top of the checkout.
func (r *Repo) pathInCheckout(dir string) (string, error) {
	if r.isMirror { // a node's folder corresponds to the hub's project folder
		inside, err := filepath.Rel(string(r.project), dir)
		return filepath.Join(r.prefix, inside), err
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Rel(r.git.Dir, dir)
}
