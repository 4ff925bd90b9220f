package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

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

// Begin saves what is in an agent's worktree, checks out branch there and sets it up.
// With update it merges the base in, and returns the files that are left in conflict.
func (r *Repo) Begin(ctx context.Context, agent, branch string, update bool, work config.Work) (conflicts []string, err error) {
	t, err := r.take(ctx, folder(agent), work.Base)
	if err != nil {
		return nil, err
	}
	defer t.unlock()
	return t.begin(ctx, branch, update, work)
}

func (t *tree) begin(ctx context.Context, branch string, update bool, work config.Work) (conflicts []string, err error) {
	if err := t.mayHave(ctx, branch); err != nil {
		return nil, err
	}
	current, err := t.git.branch(ctx)
	if err != nil {
		return nil, err
	}
	// A repeated call must not conclude the merge that the first one left to the agent.
	if t.Branch != branch || current != branch || !exists(t.file("MERGE_HEAD")) {
		if err := t.save(ctx, work.Base); err != nil {
			return nil, fmt.Errorf("save the work in %s: %w", t.git.dir, err)
		}
		if err := t.enter(ctx, branch, work.Base); err != nil {
			return nil, err
		}
		if update {
			if err := t.merge(ctx, heads+work.Base); err != nil {
				return nil, err
			}
		}
	}
	unmerged, err := t.unmerged(ctx)
	marked, other := t.git.marked(ctx, heads+work.Base, "HEAD")
	if err := cmp.Or(err, other); err != nil {
		return nil, err
	}
	conflicts = slices.Compact(slices.Sorted(slices.Values(append(unmerged, marked...))))
	failure, err := t.furnish(ctx, work)
	// The markers may be what breaks the set-up, and only the agent can mend them.
	if failure != nil && len(conflicts) == 0 {
		return nil, fmt.Errorf("worktrees.setup failed in %s:\n%s", t.git.dir, failure.Output)
	}
	return conflicts, err
}

// mayHave refuses a branch that is checked out elsewhere, whose files would fall behind it.
func (t *tree) mayHave(ctx context.Context, branch string) error {
	return t.repo.vacant(ctx, branch, t.git.dir)
}

func (r *Repo) vacant(ctx context.Context, branch, except string) error {
	dir, err := r.holder(ctx, branch, except)
	if dir != "" {
		return fmt.Errorf("%s is checked out in %s; switch to another branch there, and retry the task", branch, dir)
	}
	return err
}

// enter checks out a branch, over whatever is in the worktree.
func (t *tree) enter(ctx context.Context, branch, base string) error {
	tip, err := t.git.find(ctx, heads+branch)
	merged, other := t.git.find(ctx, mergedRefs+branch)
	if err := cmp.Or(err, other); err != nil {
		return err
	}
	// The agent may have edited the adapter's file too, which no commit has.
	if t.adapterWrote(filepath.Join(t.Workdir, adapterFile)) {
		files, err := t.snapshot(ctx)
		if err == nil {
			err = t.keep(ctx, files)
		}
		if err != nil {
			return err
		}
	}
	if tip == merged || tip == "" { // new, or left by an earlier task with this name
		start, err := t.repo.baseTip(ctx, base)
		if err != nil {
			return err
		}
		if t.on(branch) { // then the files fall behind as soon as it moves
			if err := t.guard("HEAD"); err != nil {
				return err
			}
		}
		if err := t.repo.move(ctx, heads+branch, start, tip); err != nil {
			return err
		}
	}
	t.Branch = branch
	if err := t.guard("HEAD"); err != nil {
		return err
	}
	if err := t.git.do(ctx, "symbolic-ref", "HEAD", heads+branch); err != nil {
		return err
	}
	if err := t.reset(ctx); err != nil {
		return err
	}
	return t.guard("")
}

// merge starts a merge in a clean worktree, and leaves it uncommitted. A conflict is no error.
func (t *tree) merge(ctx context.Context, other string) error {
	if err := t.guard("HEAD"); err != nil {
		return err
	}
	// The adapter's file is in the way if the other side has one. A launch writes it again.
	if path := filepath.Join(t.Workdir, adapterFile); t.adapterWrote(path) {
		if id, _ := t.git.find(ctx, other+":"+path); id != "" {
			if err := t.git.do(ctx, "clean", "-q", "-f", "--", path); err != nil {
				return err
			}
		}
	}
	err := t.git.do(ctx, "merge", "-q", "--no-ff", "--no-commit", "--no-squash", other)
	if err != nil && (!saidNo(err) || !exists(t.file("MERGE_HEAD"))) {
		return err
	}
	return t.guard("")
}

func (t *tree) unmerged(ctx context.Context) ([]string, error) {
	paths, err := t.git.list(ctx, "diff-files", "-z", "--name-only", "--diff-filter=U")
	return slices.Compact(paths), err
}

// furnish copies files in and runs the set-up, and notes what that changed.
func (t *tree) furnish(ctx context.Context, work config.Work) (*Failure, error) {
	if err := t.copyIn(ctx, work.Copy); err != nil || work.Setup == "" {
		return nil, err
	}
	setup := config.Gate{Name: "setup", Run: work.Setup, Timeout: work.SetupTimeout}
	if disposable(t.name) {
		return t.runAll(ctx, setup)
	}
	before, err := t.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.guard(before); err != nil {
		return nil, err
	}
	failure, err := t.runAll(ctx, setup)
	if err != nil {
		return nil, errors.Join(err, t.undo(context.WithoutCancel(ctx)))
	}
	after, err := t.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	made, err := t.git.changes(ctx, before, after)
	if err != nil {
		return nil, err
	}
	for path, earlier := range t.Made {
		if again, ok := made[path]; !ok {
			made[path] = earlier
		} else if again.Old == earlier.New {
			made[path] = change{Old: earlier.Old, New: again.New}
		}
	}
	t.Made = made
	return failure, t.guard("")
}
