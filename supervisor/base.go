package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	gone, isGone := errors.AsType[*worktree.BaseGone](err)
	switch {
	case err == nil:
		applied.Base = base
	case applied.Base == "": // a file that names a missing branch is not applied
		return err
	case isGone && gone.RenamedTo != "":
		t.board.RenameBase(applied.Base, gone.RenamedTo)
		t.storedBase = t.board.Work.Base
		t.followRename(applied, gone.RenamedTo)
	}
	// A base that git cannot find stays the base: its tasks wait, and say why.
	return nil
}

// noteBase stores a new name of the base that the board has come upon.
func (t *tasks) noteBase() {
	if t.storedBase != t.board.Work.Base {
		t.storedBase = t.board.Work.Base
		t.followRename(t.s.applied, t.storedBase)
		t.s.keepApplied()
	}
}

func (t *tasks) followRename(applied *config.Applied, name string) {
	t.s.notify(types.CauseOther, "", fmt.Sprintf("the base branch %q was renamed, so tasks now go to %q", applied.Base, name))
	applied.Base = name
	t.s.version++
}
