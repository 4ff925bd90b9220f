package task

import (
	"context"

	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Diff returns the change that merging a task would make, or has made. peer is the task's node, or nil.
func Diff(ctx context.Context, repo *worktree.Repo, peer Peer, t store.Task) (worktree.Patch, error) {
	if t.Commit != "" {
		// If the base already had the change, the commit is not this task's, and the diff is empty.
		diff, err := repo.ShowCommit(ctx, t.Commit, taskTrailer+t.ID)
		if err != nil || diff != "" {
			return worktree.Patch{Text: []byte(diff)}, err
		}
	}
	isMergedWithoutChange := t.Status == types.TaskMerged && t.Commit == ""
	if !hasStarted(&t) || isMergedWithoutChange {
		return worktree.Patch{}, nil
	}
	tip, err := repo.Tip(ctx, t.Branch)
	if err != nil {
		return worktree.Patch{}, err
	}
	p := t.Progress
	hasLaterCommits := tip != "" && tip != p.SourceCommit && t.Commit == ""
	var change worktree.Change
	switch {
	case p.HeadCommit == "":
		if patch := diffOnNode(ctx, peer, t, tip); patch != nil {
			return *patch, nil
		}
		change, err = repo.Preview(ctx, worktreeTask(t), BaseRef(&t))
	case hasLaterCommits && (p.Step == stepNone || p.IsMergeRequested):
		// A person has committed on the branch since it passed, and their merge takes that too.
		var described worktree.ChangeInfo
		described, err = repo.Describe(ctx, worktreeTask(t), tip, config.Work{Base: BaseRef(&t)})
		change = described.Change
	default:
		change, err = recordedChange(ctx, repo, t)
	}
	if err != nil && t.Commit != "" { // git has since pruned the merged task's commits
		return worktree.Patch{}, ctx.Err()
	}
	if err != nil {
		return worktree.Patch{}, err
	}
	return repo.Diff(ctx, change)
}

// diffOnNode asks the task's node for the diff. It returns nil if that fails, and the hub then shows what it
// received last.
func diffOnNode(ctx context.Context, peer Peer, t store.Task, tip string) *worktree.Patch {
	if peer == nil {
		return nil
	}
	link, err := peer.Link()
	if err != nil {
		return nil
	}
	patch, _ := transport.Diff.Do(ctx, link, nodeStep(worktreeTask(t), BaseRef(&t), tip))
	return patch
}

// SetShownTree records the git tree that a person has seen in the diff of a task that has not passed yet.
// Its agent can still change the files, and `crux task merge` must merge only what was shown.
func (b *Board) SetShownTree(t *store.Task, tree string) {
	if t.Progress.HeadCommit == "" && t.Progress.ShownTree != tree {
		t.Progress.ShownTree = tree
		b.team.Save(t)
	}
}
