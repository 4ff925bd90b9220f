package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"crux/internal/config"
)

// Provide makes sure that an agent has its worktree, and returns its workdir in there.
// It does not wait for a gate or a set-up.
func (r *Repo) Provide(ctx context.Context, agent, workdir string, work config.Work) (string, error) {
	workdir = within(string(r.root), workdir)
	inside, err := r.inCheckout(workdir)
	if err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("the workdir %s is outside the repository %s; choose one inside it, or take out `worktree: true`", workdir, r.git.dir)
	}
	dir := filepath.Join(r.place(folder(agent)), inside)
	if r.provided(agent, inside) {
		return dir, nil
	}
	t, err := r.take(ctx, folder(agent), work.Base)
	if err != nil {
		return "", err
	}
	defer t.unlock()
	if t.Branch == "" {
		if err := t.copyIn(ctx, work.Copy); err != nil {
			return "", err
		}
	}
	t.Workdir = inside
	return dir, errors.Join(os.MkdirAll(dir, 0o755), t.note())
}

// HasWorktree reports whether an agent has one, or what is left of one.
func (r *Repo) HasWorktree(agent string) bool { return exists(r.place(folder(agent))) }

// RemoveWorktree takes back a Provide that has made one, or tried to.
func (r *Repo) RemoveWorktree(ctx context.Context, agent string) error {
	return r.Remove(ctx, Leftover{Kind: worktreeKind, Name: r.place(folder(agent))})
}

func (r *Repo) provided(agent, inside string) bool {
	t, whole := r.at(folder(agent))
	return whole && t.Workdir == inside && t.linked() && exists(filepath.Join(t.git.dir, inside))
}

// inCheckout returns a folder's path from the top of a checkout.
func (r *Repo) inCheckout(dir string) (string, error) {
	if r.mirror { // a node's folder stands for the project's
		inside, err := filepath.Rel(string(r.root), dir)
		return filepath.Join(r.prefix, inside), err
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Rel(r.git.dir, dir)
}
