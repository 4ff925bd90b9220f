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

// Provide makes sure that an agent has its worktree, and returns its workdir in there.
// It does not wait for a gate or a set-up.
func (r *Repo) Provide(ctx context.Context, agent, workdir string, work config.Work) (string, error) {
	workdir = absPath(string(r.project), workdir)
	inside, err := r.pathInCheckout(workdir)
	if err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("the workdir %s is outside the repository %s; choose one inside it, or take out `worktree: true`",
			workdir, r.git.Dir)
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

// HasWorktree reports whether an agent has one, or what is left of one.
func (r *Repo) HasWorktree(agent string) bool { return fileutil.Exists(r.dirOf(worktreeName(agent))) }

// RemoveWorktree takes back a Provide that has made one, or tried to.
func (r *Repo) RemoveWorktree(ctx context.Context, agent string) error {
	return r.Remove(ctx, Leftover{Kind: worktreeKind, Name: r.dirOf(worktreeName(agent))})
}

func (r *Repo) isWorkdirReady(agent, inside string) bool {
	w, isIntact := r.load(worktreeName(agent))
	return isIntact && w.Workdir == inside && w.isLinked() && fileutil.Exists(filepath.Join(w.git.Dir, inside))
}

// pathInCheckout returns a folder's path from the top of a checkout.
func (r *Repo) pathInCheckout(dir string) (string, error) {
	if r.isMirror { // a node's folder stands for the project's
		inside, err := filepath.Rel(string(r.project), dir)
		return filepath.Join(r.prefix, inside), err
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Rel(r.git.Dir, dir)
}
