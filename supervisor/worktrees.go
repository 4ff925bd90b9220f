package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func hasWorktrees(team []types.AgentConfig) bool {
	return slices.ContainsFunc(team, func(member types.AgentConfig) bool { return member.Worktree })
}

// configure gives the board a plan's rules and base.
func (t *tasks) configure(next *teamChange) {
	if gone := next.renamed; gone != nil {
		t.board.RenameBase(gone.Base, gone.RenamedTo)
	}
	work := next.applied.Work
	work.Base = cmp.Or(next.applied.Base, work.Base)
	t.storedBase = work.Base
	if work.Base == next.base {
		work.Base = t.board.Work.Base // it may have followed a rename meanwhile
	}
	t.board.Work = work
}

// prepareWorktrees readies the repository for a plan, and gives its placements their
// folders there. It runs outside the loop.
func (t *tasks) prepareWorktrees(ctx context.Context, next *teamChange) error {
	members := next.members()
	if err := t.chooseBase(ctx, next); err != nil || !hasWorktrees(members) {
		return err
	}
	repo := t.repo.Load()
	before := next.before.applied.Work
	next.undo = append(next.undo, func(ctx context.Context) error {
		return errors.Join(repo.Tidy(ctx), repo.SetRoot(ctx, before))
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

func (p *teamChange) prepareWorktree(ctx context.Context, repo *worktree.Repo, placed *preparedMember) (err error) {
	name := placed.member.Name
	work := p.applied.Work
	work.Base = p.applied.Base
	before := p.before.prepared[name]
	inUse := before != nil && before.member.Worktree && before.member.Node == ""
	switch {
	case inUse && before.member.Workdir == placed.member.Workdir:
		placed.workdir = before.workdir
		return nil
	case inUse:
		p.undo = append(p.undo, func(ctx context.Context) error {
			_, err := repo.Provide(ctx, name, before.member.Workdir, work)
			return err
		})
	case !repo.HasWorktree(name):
		p.undo = append(p.undo, func(ctx context.Context) error { return repo.RemoveWorktree(ctx, name) })
	}
	placed.workdir, err = repo.Provide(ctx, name, placed.member.Workdir, work)
	return err
}

// chooseBase gives a plan a base if it needs one, and follows a rename of the one that it has.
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
	switch gone := worktree.Renamed(err); {
	case err == nil:
		applied.Base = base
	case applied.Base == "": // a file that names a missing branch is not applied
		return err
	case gone != nil:
		next.renamed = gone
		applied.Base = gone.RenamedTo
	}
	// A base that git cannot find stays the base: its tasks wait, and say why.
	return nil
}

// saveRenamedBase stores a new name of the base that the board has come upon.
func (t *tasks) saveRenamedBase() {
	if t.storedBase != t.board.Work.Base {
		t.storedBase = t.board.Work.Base
		t.s.applied = new(*t.s.applied)
		t.s.applied.Base = t.storedBase
		go t.s.saveCurrentApplied()
	}
}

// followOpenBases follows the renames of open tasks' bases from while the team was down.
func (t *tasks) followOpenBases() {
	repo := t.repo.Load()
	seen := map[string]bool{}
	for _, open := range t.board.List() {
		if repo == nil || open.Status.Ended() || seen[open.Base] {
			continue
		}
		seen[open.Base] = true
		_, err := repo.Base(context.Background(), open.Base)
		if gone := worktree.Renamed(err); gone != nil {
			t.board.RenameBase(gone.Base, gone.RenamedTo)
		}
	}
}

// followRename reports whether an error was for a base that has been renamed, which the
// tasks have followed by then. It runs outside the loop.
func (s *supervisor) followRename(err error) bool {
	gone := worktree.Renamed(err)
	return gone != nil && s.commit(func() error {
		s.tasks.board.RenameBase(gone.Base, gone.RenamedTo)
		return nil
	}) == nil
}

// relocateWorktrees moves the worktrees to their root, before any agent is started in one.
func (s *supervisor) relocateWorktrees(team []types.AgentConfig) error {
	wanted := hasWorktrees(team)
	if !wanted && !worktree.HasWorktrees(s.host.Project) {
		return nil
	}
	repo, err := s.tasks.openRepo(context.Background())
	if err != nil {
		if wanted {
			return err
		}
		return nil // the team needs no git
	}
	warnings, err := repo.Relocate(context.Background(), s.config.Work)
	for _, warning := range warnings {
		s.notify(types.CauseOther, "", warning.Error())
	}
	return err
}
