package task

import (
	"context"

	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
)

// Diff shows what a merge of a task would take, or has taken. peer is its node, if it has one.
func Diff(ctx context.Context, repo *worktree.Repo, peer Peer, t store.Task) (worktree.Patch, error) {
	if t.Commit != "" {
		// The commit is another's if the base had the change already.
		if diff, err := repo.Show(ctx, t.Commit, taskTrailer+t.ID); err != nil || diff != "" {
			return worktree.Patch{Text: []byte(diff)}, err
		}
	}
	if t.Branch == "" || t.Progress.Fresh {
		return worktree.Patch{}, nil
	}
	tip, err := repo.Tip(ctx, t.Branch)
	if err != nil {
		return worktree.Patch{}, err
	}
	p := t.Progress
	var change worktree.Change
	switch {
	case p.Head == "":
		if patch := diffOnNode(ctx, peer, t, tip); patch != nil {
			return *patch, nil
		}
		change, err = repo.Preview(ctx, worktreeTask(t), t.Base)
	case tip != "" && tip != p.Source && t.Commit == "" && (p.Step == "" || p.Vouched):
		// A person has committed on the branch since it passed, and their merge takes that too.
		var described worktree.Described
		described, err = repo.Describe(ctx, worktreeTask(t), tip, config.Work{Base: t.Base})
		change = described.Change
	default:
		change, err = recordedChange(ctx, repo, t)
	}
	if err != nil && t.Commit != "" { // git has dropped its commits since
		return worktree.Patch{}, ctx.Err()
	} else if err != nil {
		return worktree.Patch{}, err
	}
	return repo.Diff(ctx, change)
}

// diffOnNode returns nil if no node can say. The hub then shows what it got last.
func diffOnNode(ctx context.Context, peer Peer, t store.Task, tip string) *worktree.Patch {
	if peer == nil {
		return nil
	}
	link, err := peer.Link()
	if err != nil {
		return nil
	}
	patch, _ := transport.Diff.Do(ctx, link, nodeStep(worktreeTask(t), t.Base, tip))
	return patch
}

// Shown notes the files that a person has seen in the diff of a task that has not passed.
// Its agent can still change them, and `crux task merge` must take no others.
func (b *Board) Shown(t *store.Task, tree string) {
	if t.Progress.Head == "" && t.Progress.Shown != tree {
		t.Progress.Shown = tree
		b.team.Keep(t)
	}
}
