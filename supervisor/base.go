package supervisor

import (
	"cmp"
	"context"
	"slices"

	"crux/internal/config"
	"crux/internal/worktree"
	"crux/pkg/types"
)

func hasWorktrees(team []types.AgentConfig) bool {
	return slices.ContainsFunc(team, func(member types.AgentConfig) bool { return member.Worktree })
}

// configure gives the board the applied rules and base, and stores them. It reports
// what keeps git from serving them.
func (t *tasks) configure(team []types.AgentConfig) error {
	t.noteBase()
	applied := t.s.applied
	if err := t.prepare(applied, team); err != nil {
		return err
	}
	t.board.Work = applied.Work
	t.board.Work.Base = cmp.Or(applied.Base, applied.Work.Base)
	t.storedBase = t.board.Work.Base
	t.s.keepApplied()
	return nil
}

// prepare readies the repository for a team file.
func (t *tasks) prepare(applied *config.Applied, team []types.AgentConfig) error {
	if err := t.chooseBase(applied, team); err != nil || !hasWorktrees(team) {
		return err
	}
	return t.repo.SetRoot(context.Background(), applied.Work)
}

// chooseBase gives applied a base if it needs one, and follows a rename of the one that it has.
func (t *tasks) chooseBase(applied *config.Applied, team []types.AgentConfig) error {
	if !hasWorktrees(team) {
		return nil
	}
	if err := t.openRepo(); err != nil {
		return err
	}
	base, err := t.repo.Base(context.Background(), cmp.Or(applied.Base, applied.Work.Base))
	switch gone := worktree.Renamed(err); {
	case err == nil:
		applied.Base = base
	case applied.Base == "": // a file that names a missing branch is not applied
		return err
	case gone != nil:
		t.board.RenameBase(applied.Base, gone.RenamedTo)
		t.storedBase = t.board.Work.Base
		applied.Base = gone.RenamedTo
	}
	// A base that git cannot find stays the base: its tasks wait, and say why.
	return nil
}

// noteBase stores a new name of the base that the board has come upon.
func (t *tasks) noteBase() {
	if t.storedBase != t.board.Work.Base {
		t.storedBase = t.board.Work.Base
		t.s.applied.Base = t.storedBase
		t.s.keepApplied()
	}
}

// followOpenBases follows the renames of open tasks' bases from while the team was down.
func (t *tasks) followOpenBases() {
	seen := map[string]bool{}
	for _, open := range t.board.List() {
		if t.repo == nil || open.Status.Ended() || seen[open.Base] {
			continue
		}
		seen[open.Base] = true
		_, err := t.repo.Base(context.Background(), open.Base)
		if gone := worktree.Renamed(err); gone != nil {
			t.board.RenameBase(gone.Base, gone.RenamedTo)
		}
	}
}

// followRename reports whether an error was for a base that has been renamed, which the
// tasks have followed by then. It runs outside the loop.
func (s *supervisor) followRename(err error) bool {
	gone := worktree.Renamed(err)
	return gone != nil && s.change(func() error {
		s.tasks.board.RenameBase(gone.Base, gone.RenamedTo)
		return nil
	}) == nil
}
