package worktree

import (
	"cmp"
	"context"
	"fmt"

	"crux/internal/config"
)

// This file is the hub's side of a worktree that is on a node.

// Send packs the base, and branch if one is named, for a node that has the commits have.
func (r *Repo) Send(ctx context.Context, post Post, base, branch string, have []string) (Parcel, error) {
	p := Parcel{Base: base, Prefix: r.prefix, Shallow: r.shallow()}
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return p, err
	}
	head, err := r.Unmerged(ctx, branch)
	have, other := r.known(ctx, have)
	if err := cmp.Or(err, other); err != nil {
		return p, err
	}
	tips := map[string]string{base: tip}
	if head != "" {
		tips[branch] = head
	}
	p.Bundle, err = r.pack(ctx, post, tips, have)
	p.Tip, p.Head, p.Thin = tips[base], tips[branch], len(have) > 0
	return p, err
}

// Unmerged returns a branch's commit, or "" if there is no such branch or it was merged as it is.
func (r *Repo) Unmerged(ctx context.Context, branch string) (string, error) {
	if branch == "" {
		return "", nil
	}
	head, err := r.git.find(ctx, heads+branch)
	merged, other := r.git.find(ctx, mergedRefs+branch)
	if head == merged {
		head = ""
	}
	return head, cmp.Or(err, other)
}

// Receive sets branch, and no other ref, to what a node has made of the commit old.
// It returns ErrMoved if a person has changed the branch since.
func (r *Repo) Receive(ctx context.Context, post Post, base, branch, old string, p Parcel) error {
	if err := r.unpack(ctx, post, p.Bundle, p.Head); err != nil {
		return fmt.Errorf("take the node's commits: %w", err)
	}
	if _, err := r.git.fork(ctx, heads+base, p.Head); err != nil {
		return err
	}
	tip, err := r.git.find(ctx, heads+branch)
	if err != nil || tip == p.Head {
		return err
	}
	if open, err := r.Unmerged(ctx, branch); err != nil || open != old {
		return cmp.Or(err, ErrMoved)
	}
	if err := r.vacant(ctx, branch, ""); err != nil {
		return err
	}
	return r.move(ctx, heads+branch, p.Head, tip)
}

// CheckCommit runs the set-up and the gates on an agent's commit, in a worktree of
// crux's own. It returns nil if all pass.
func (r *Repo) CheckCommit(ctx context.Context, agent, commit string, work config.Work) (*Failure, error) {
	if len(work.Gates) == 0 {
		return nil, ctx.Err()
	}
	t, err := r.take(ctx, checkTree+folder(agent), work.Base)
	if err != nil {
		return nil, err
	}
	defer t.unlock()
	return t.try(ctx, commit, work)
}
