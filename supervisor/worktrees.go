package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func hasWorktrees(team []types.AgentConfig) bool {
	return slices.ContainsFunc(team, func(member types.AgentConfig) bool { return member.Worktree })
}

// configure gives the board the task settings and the base branch of a changed team.
func (t *tasks) configure(next *teamChange) {
	if gone := next.renamed; gone != nil {
		t.board.RenameBase(gone.Base, gone.RenamedTo)
	}
	work := next.applied.Work
	work.Base = cmp.Or(next.applied.Base, work.Base)
	t.storedBase = work.Base
	if work.Base == next.base {
		work.Base = t.board.Work.Base // the board may have followed a rename meanwhile
	}
	work.ParallelMerges = cmp.Or(work.ParallelMerges, min(max(runtime.NumCPU()/2, 1), 4))
	hasOtherForge := work.Forge != t.board.Work.Forge
	t.board.Work = work
	if hasOtherForge {
		t.renewSite()
	}
}

// prepareWorktrees creates the worktrees that a changed team needs, and sets each member's
// workdir in them. It runs outside the loop.
func (t *tasks) prepareWorktrees(ctx context.Context, next *teamChange) error {
	members := next.members()
	if err := t.chooseBase(ctx, next); err != nil || !hasWorktrees(members) {
		return err
	}
	repo := t.repo.Load()
	before := next.before.applied.Work
	next.undo = append(next.undo, func(ctx context.Context) error {
		return errors.Join(repo.RemoveEmptyRoots(ctx), repo.SetRoot(ctx, before))
	})
	if err := repo.SetRoot(ctx, next.applied.Work); err != nil {
		return err
	}
	for _, member := range members {
		if !member.Worktree || member.Node != "" {
			continue
		}
		if err := next.prepareWorktree(ctx, repo, next.prepared[member.Name]); err != nil {
			return fmt.Errorf("agent %s: %w", member.Name, err)
		}
	}
	return nil
}

// prepareWorktree creates or reuses one member's worktree, and records how to undo that.
func (c *teamChange) prepareWorktree(ctx context.Context, repo *worktree.Repo, prepared *preparedMember) (err error) {
	name := prepared.member.Name
	work := c.applied.Work
	work.Base = c.applied.Base
	before := c.before.prepared[name]
	isInUse := before != nil && before.member.Worktree && before.member.Node == ""
	switch {
	case isInUse && before.member.Workdir == prepared.member.Workdir:
		prepared.workdir = before.workdir
		return nil
	case isInUse:
		c.undo = append(c.undo, func(ctx context.Context) error {
			_, err := repo.EnsureWorktree(ctx, name, before.member.Workdir, work)
			return err
		})
	case !repo.HasWorktree(name):
		c.undo = append(c.undo, func(ctx context.Context) error { return repo.RemoveWorktree(ctx, name) })
	}
	prepared.workdir, err = repo.EnsureWorktree(ctx, name, prepared.member.Workdir, work)
	return err
}

// chooseBase picks the base branch of a team that has worktrees, or follows a rename of the present one.
func (t *tasks) chooseBase(ctx context.Context, next *teamChange) error {
	if !hasWorktrees(next.members()) {
		return nil
	}
	repo, err := t.openRepo(ctx)
	if err != nil {
		return err
	}
	applied := next.applied
	base, err := repo.Base(ctx, cmp.Or(applied.Base, applied.Work.Base))
	gone := worktree.AsRenamedBase(err)
	switch {
	case err == nil:
		applied.Base = base
	case applied.Base == "": // a file that names a missing branch is not applied
		return err
	case gone != nil:
		next.renamed = gone
		applied.Base = gone.RenamedTo
	}
	// A base that git can no longer find stays the base. Its tasks wait, and say why.
	return nil
}

// saveRenamedBase stores the base's new name once the board has noticed a rename.
func (t *tasks) saveRenamedBase() {
	if t.storedBase != t.board.Work.Base {
		t.storedBase = t.board.Work.Base
		t.s.applied = new(*t.s.applied)
		t.s.applied.Base = t.storedBase
		go t.s.saveCurrentApplied()
	}
}

// followOpenBases updates the open tasks whose base was renamed while the team was down.
func (t *tasks) followOpenBases() {
	if t.repo.Load() == nil {
		return
	}
	seen := map[string]bool{}
	for _, open := range t.board.List() {
		if open.Status.HasEnded() || seen[open.Base] {
			continue
		}
		seen[open.Base] = true
		_, err := t.repo.Load().Base(context.Background(), open.Base)
		if gone := worktree.AsRenamedBase(err); gone != nil {
			t.board.RenameBase(gone.Base, gone.RenamedTo)
		}
	}
}

// followRename moves the tasks to the base's new name if err says that it was renamed.
// It returns true if it did, so that the caller can try again. It runs outside the loop.
func (s *supervisor) followRename(err error) (didFollow bool) {
	gone := worktree.AsRenamedBase(err)
	if gone == nil {
		return false
	}
	err = s.commit(func() error {
		s.tasks.board.RenameBase(gone.Base, gone.RenamedTo)
		return nil
	})
	return err == nil
}

// relocateWorktrees moves existing worktrees to worktrees.root. It runs before any agent starts in one.
func (s *supervisor) relocateWorktrees(team []types.AgentConfig) error {
	needsGit := hasWorktrees(team)
	if !needsGit && !worktree.HasWorktrees(s.host.Project) {
		return nil
	}
	repo, err := s.tasks.openRepo(context.Background())
	if err != nil {
		if needsGit {
			return err
		}
		return nil
	}
	warnings, err := repo.Relocate(context.Background(), s.config.Work)
	for _, warning := range warnings {
		s.notify(types.CauseOther, "", warning.Error())
	}
	return err
}
