package worktree

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"crux/internal/config"
	"crux/internal/task/worktree/git"
)

// This file is the node's side of keeping a task's branch in sync with the hub. Both sides may
// change the branch: the agent on the node, and a person on the hub. The branch's ref under
// sharedRefs is the last commit that both had, which shows which side has changed it.

// SyncBranch brings the hub's changes to a task's branch into the node. hubHead is the branch's
// commit on the hub. If it is "", the hub has no such branch, and the node's branch restarts from
// the base unless it has work that the hub never got. SyncBranch reports whether the branch has
// changed; the caller must then call Begin.
func (r *Repo) SyncBranch(ctx context.Context, task Task, hubHead string, work config.Work) (changed bool, err error) {
	branch := task.Branch
	w, err := r.acquire(ctx, worktreeName(task.Agent), work.Base)
	if err != nil {
		return false, err
	}
	defer w.unlock()
	shared, err := r.git.Resolve(ctx, sharedRefs+branch)
	if err != nil {
		return false, err
	}
	tip, err := r.git.Resolve(ctx, heads+branch)
	if err != nil {
		return false, err
	}
	changed = hubHead != tip && (hubHead != shared || tip == "")
	if changed {
		if err := w.syncBranch(ctx, branch, hubHead, shared, work.Base); err != nil {
			return false, fmt.Errorf("bring in the hub's %s: %w", branch, err)
		}
	}
	if hubHead == shared {
		return changed, nil
	}
	return changed, r.MarkShared(ctx, branch, hubHead)
}

func (w *worktree) syncBranch(ctx context.Context, branch, hubHead, shared, base string) error {
	if err := w.checkBranchFree(ctx, branch); err != nil {
		return err
	}
	if w.Branch == branch { // the next Begin saves the work of any other branch
		if err := w.saveWork(ctx, base); err != nil {
			return err
		}
	}
	tip, err := w.repo.Tip(ctx, branch)
	if err != nil {
		return err
	}
	next := hubHead
	hasLocalWork := tip != "" && tip != shared
	switch {
	case hasLocalWork && hubHead == "":
		return nil
	case hasLocalWork:
		// Any conflict markers are committed and go back to the agent. They label its side "task".
		next, err = w.repo.mergeCommits(ctx, hubHead, tip, w.cruxMessage("Merge the commits made on the hub"))
	case hubHead == "":
		next, err = w.repo.baseTip(ctx, base)
	}
	switch {
	case err != nil:
		return err
	case w.Branch == branch:
		return w.switchTo(ctx, branch, next)
	}
	return w.repo.moveRef(ctx, heads+branch, next, tip)
}

// PackForHub uploads a branch's new commits for the hub. p is what the hub sent last.
func (r *Repo) PackForHub(ctx context.Context, store FileStore, branch string, p Transfer) (Transfer, error) {
	head, err := r.Tip(ctx, branch)
	if err != nil {
		return Transfer{}, err
	}
	tips := map[string]string{heads + branch: head}
	bundle, err := r.uploadBundle(ctx, store, tips, []string{p.Tip, cmp.Or(p.Head, p.Tip)})
	return Transfer{Bundle: bundle, Head: tips[heads+branch]}, err
}

// MarkShared records that the hub has branch at commit. With "", it records that the hub has no
// such branch.
func (r *Repo) MarkShared(ctx context.Context, branch, commit string) error {
	old, err := r.git.Resolve(ctx, sharedRefs+branch)
	switch {
	case err != nil || old == commit:
		return err
	case commit == "":
		return r.git.Run(ctx, "update-ref", "-d", sharedRefs+branch)
	case !git.IsID(commit):
		return fmt.Errorf("%q is not a commit id", commit)
	}
	return r.moveRef(ctx, sharedRefs+branch, commit, old)
}

// IsSynced reports whether the node has everything that the hub has of branch. hubHead is the
// branch's commit on the hub.
func (r *Repo) IsSynced(ctx context.Context, branch, hubHead string) (bool, error) {
	shared, err := r.git.Resolve(ctx, sharedRefs+branch)
	return hubHead != "" && shared == hubHead, err
}

// PruneBranches deletes each other branch of branch's agent whose commits the hub has.
func (r *Repo) PruneBranches(ctx context.Context, branch string) error {
	refs, err := r.git.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname)", sharedRefs+path.Dir(branch))
	for line := range strings.Lines(refs) {
		shared, other, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "+sharedRefs)
		if other == branch {
			continue
		}
		tip, err := r.git.Resolve(ctx, heads+other)
		if err != nil {
			return err
		}
		if tip != shared {
			continue
		}
		if err := r.removeBranch(ctx, other, tip); err != nil {
			return err
		}
	}
	return err
}
