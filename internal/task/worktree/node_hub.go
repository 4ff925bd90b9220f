package worktree

import (
	"cmp"
	"context"
	"fmt"
)

// This file is the hub's side of exchanging commits with a node.

// PackForNode uploads the base, and branch unless it is "", for a node that already has the commits
// in have. It includes the branch's checked commit, which a reviewer needs.
func (r *Repo) PackForNode(ctx context.Context, store FileStore, base, branch string, have []string) (Transfer, error) {
	p := Transfer{Base: base, Prefix: r.prefix, Shallow: r.shallowCommits()}
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return p, err
	}
	if have, err = r.existingCommits(ctx, have); err != nil {
		return p, err
	}
	tips := map[string]string{baseRefName(base): tip}
	for _, ref := range []string{heads + branch, checkedRefs + branch} {
		commit, err := r.git.Resolve(ctx, ref)
		if err != nil {
			return p, err
		}
		if commit != "" {
			tips[ref] = commit
		}
	}
	p.Bundle, err = r.uploadBundle(ctx, store, tips, have)
	p.Tip = tips[baseRefName(base)]
	p.Head = tips[heads+branch]
	p.IsThin = len(have) > 0
	return p, err
}

// ReceiveFromNode downloads a node's commits, and moves branch from old to the node's head. It
// moves no other ref. start is where the node says that the change starts. It returns ErrMoved if a
// person has changed the branch in the meantime.
func (r *Repo) ReceiveFromNode(ctx context.Context, store FileStore, branch, old string, p Transfer, start string) error {
	if err := r.downloadBundle(ctx, store, p.Bundle, p.Head, cmp.Or(start, p.Head)); err != nil {
		return fmt.Errorf("receive the node's commits: %w", err)
	}
	if _, err := r.git.MergeBase(ctx, cmp.Or(start, p.Head), p.Head); err != nil {
		return err
	}
	tip, err := r.git.Resolve(ctx, heads+branch)
	if err != nil || tip == p.Head {
		return err
	}
	if tip != old {
		return ErrMoved
	}
	if err := r.checkBranchFree(ctx, branch, ""); err != nil {
		return err
	}
	return r.moveRef(ctx, heads+branch, p.Head, tip)
}
