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

// This file is a node's side of a task's branch. Either side may change the branch: the
// agent here, a person on the hub. sharedRefs has the last commit that both had, which
// tells who did.

// Follow brings in what the hub has made of branch, which is at theirs there. With ""
// the hub has none, and the branch starts anew unless it has work that the hub never got.
// It reports whether the branch has changed, after which the worktree needs Begin.
func (r *Repo) Follow(ctx context.Context, task Task, hubHead string, work config.Work) (changed bool, err error) {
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
	return changed, r.Shared(ctx, branch, hubHead)
}

func (w *worktree) syncBranch(ctx context.Context, branch, hubHead, shared, base string) error {
	if err := w.checkBranchFree(ctx, branch); err != nil {
		return err
	}
	if w.Branch == branch { // any other is saved by the next Begin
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

// Return packs a branch for the hub, which had sent p.
func (r *Repo) Return(ctx context.Context, store Post, branch string, p Parcel) (Parcel, error) {
	head, err := r.Tip(ctx, branch)
	if err != nil {
		return Parcel{}, err
	}
	tips := map[string]string{heads + branch: head}
	bundle, err := r.uploadBundle(ctx, store, tips, []string{p.Tip, cmp.Or(p.Head, p.Tip)})
	return Parcel{Bundle: bundle, Head: tips[heads+branch]}, err
}

// Shared notes that the hub has branch at commit, or with "" that it has none.
func (r *Repo) Shared(ctx context.Context, branch, commit string) error {
	old, err := r.git.Resolve(ctx, sharedRefs+branch)
	switch {
	case err != nil || old == commit:
		return err
	case commit == "":
		return r.git.Run(ctx, "update-ref", "-d", sharedRefs+branch)
	case !git.IsID(commit):
		return fmt.Errorf("%q names no commit", commit)
	}
	return r.moveRef(ctx, sharedRefs+branch, commit, old)
}

// Follows reports that the node has all that the hub has of branch, which is at theirs there.
func (r *Repo) Follows(ctx context.Context, branch, hubHead string) (bool, error) {
	shared, err := r.git.Resolve(ctx, sharedRefs+branch)
	return hubHead != "" && shared == hubHead, err
}

// Prune deletes the other branches of branch's agent, if the hub has all of them.
func (r *Repo) Prune(ctx context.Context, branch string) error {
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
