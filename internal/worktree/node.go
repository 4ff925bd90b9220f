package worktree

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"crux/internal/config"
)

// This file is a node's side of a task's branch. Either side may change the branch: the
// agent here, a person on the hub. sharedRefs has the last commit that both had, which
// tells who did.

// Follow brings in what the hub has made of branch, which is at theirs there. With ""
// the hub has none, and the branch starts anew unless it has work that the hub never got.
// It reports whether the branch has changed, after which the worktree needs Begin.
func (r *Repo) Follow(ctx context.Context, agent, branch, theirs string, work config.Work) (changed bool, err error) {
	t, err := r.take(ctx, folder(agent), work.Base)
	if err != nil {
		return false, err
	}
	defer t.unlock()
	shared, err := r.git.find(ctx, sharedRefs+branch)
	tip, other := r.git.find(ctx, heads+branch)
	if err := cmp.Or(err, other); err != nil {
		return false, err
	}
	if changed = theirs != tip && (theirs != shared || tip == ""); changed {
		if err := t.follow(ctx, branch, theirs, shared, work.Base); err != nil {
			return false, fmt.Errorf("bring in the hub's %s: %w", branch, err)
		}
	}
	if theirs == shared {
		return changed, nil
	}
	return changed, r.Shared(ctx, branch, theirs)
}

func (t *tree) follow(ctx context.Context, branch, theirs, shared, base string) error {
	if err := t.mayHave(ctx, branch); err != nil {
		return err
	}
	if err := t.save(ctx, base); err != nil {
		return err
	}
	tip, err := t.git.find(ctx, heads+branch)
	if err != nil {
		return err
	}
	if tip != "" && tip != shared {
		if theirs == "" {
			return nil
		}
		if behind, err := t.git.contains(ctx, theirs, tip); err != nil {
			return err
		} else if !behind {
			return t.join(ctx, branch, theirs, base)
		}
	}
	if t.on(branch) { // then the files fall behind as soon as it moves
		if err := t.guard("HEAD"); err != nil {
			return err
		}
	}
	if err := t.repo.move(ctx, heads+branch, cmp.Or(theirs, heads+base), tip); err != nil {
		return err
	}
	return t.enter(ctx, branch, base)
}

// join merges a person's commits with the agent's. Markers are committed, and go back to the agent.
func (t *tree) join(ctx context.Context, branch, theirs, base string) error {
	if err := t.enter(ctx, branch, base); err != nil {
		return err
	}
	if err := t.merge(ctx, theirs); err != nil {
		return err
	}
	_, _, err := t.advance(ctx, "Merge the commits made on the hub", base)
	return err
}

// Return packs a branch for the hub, which had sent p.
func (r *Repo) Return(ctx context.Context, post Post, branch string, p Parcel) (Parcel, error) {
	head, err := r.Tip(ctx, branch)
	if err != nil {
		return Parcel{}, err
	}
	tips := map[string]string{branch: head}
	bundle, err := r.pack(ctx, post, tips, []string{p.Tip, cmp.Or(p.Head, p.Tip)})
	return Parcel{Bundle: bundle, Head: tips[branch]}, err
}

// Shared notes that the hub has branch at commit, or with "" that it has none.
func (r *Repo) Shared(ctx context.Context, branch, commit string) error {
	old, err := r.git.find(ctx, sharedRefs+branch)
	switch {
	case err != nil || old == commit:
		return err
	case commit == "":
		return r.git.do(ctx, "update-ref", "-d", sharedRefs+branch)
	case !isID(commit):
		return fmt.Errorf("%q names no commit", commit)
	}
	return r.move(ctx, sharedRefs+branch, commit, old)
}

// Ahead reports that only the node has changed branch, which the hub has at theirs.
func (r *Repo) Ahead(ctx context.Context, branch, theirs string) (bool, error) {
	shared, err := r.git.find(ctx, sharedRefs+branch)
	tip, other := r.git.find(ctx, heads+branch)
	return theirs != "" && shared == theirs && tip != "" && tip != theirs, cmp.Or(err, other)
}

// Prune deletes the other branches of branch's agent, if the hub has all of them.
func (r *Repo) Prune(ctx context.Context, branch string) error {
	refs, err := r.git.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", sharedRefs+path.Dir(branch))
	for line := range strings.Lines(refs) {
		shared, other, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "+sharedRefs)
		if other == branch {
			continue
		}
		if tip, err := r.git.find(ctx, heads+other); err != nil {
			return err
		} else if tip == shared {
			if err := r.removeBranch(ctx, other, tip); err != nil {
				return err
			}
		}
	}
	return err
}
