package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/runner/local"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// A change of the team happens completely or not at all. It has three steps:
//
//  1. prepare does everything that can fail or wait, outside the loop.
//  2. save replaces a file, which decides the team that a supervisor resumes after a crash.
//  3. apply swaps the team in the loop, and cannot fail.

// teamState is the team as it is configured. Nothing in it is modified once it is applied.
type teamState struct {
	applied *config.Applied
	roster  roster
	// prepared has an entry for each member, by name.
	prepared map[string]*preparedMember
}

// preparedMember is what the loop needs to start or update one member.
type preparedMember struct {
	member types.AgentConfig
	plugin pluginloader.Plugin
	// workdir is the member's workdir, or the same folder in its worktree.
	workdir string
	// runner is nil for a member on a node. For a new member it is open, and the loop starts it.
	runner localRunner
}

// teamChange is a change in progress. Its teamState begins as a copy of before.
type teamChange struct {
	teamState
	before teamState
	// base is the board's base branch before the change. renamed is set if git shows that it was renamed.
	base    string
	renamed *worktree.MissingBaseError
	// stopping holds the local agents that are still stopping, by name.
	stopping map[string]*agent
	// undo reverts what prepare has done to the repository. It runs in reverse order.
	undo []func(context.Context) error
}

// changeTeam makes the change that edit describes, after any other that is under way.
// It runs outside the loop.
func (s *supervisor) changeTeam(ctx context.Context, edit func(*teamChange) error) error {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	return s.changeLocked(ctx, edit)
}

// changeLocked is changeTeam for a caller that holds changeMu.
func (s *supervisor) changeLocked(ctx context.Context, edit func(*teamChange) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.changesCtx, cancel)()
	next, err := s.prepareAndSave(ctx, edit)
	if err != nil {
		if s.changesCtx.Err() != nil {
			return api.ErrNoSupervisor
		}
		return err
	}
	// A failed commit undoes nothing: the router keeps the new team, and stores it with the next commit.
	return s.inLoop(func() error {
		if s.isStopping {
			return api.ErrNoSupervisor
		}
		s.apply(next)
		return nil
	})
}

// prepareAndSave takes the first two steps of a change, and rolls them back if one fails.
func (s *supervisor) prepareAndSave(ctx context.Context, edit func(*teamChange) error) (*teamChange, error) {
	next, err := read(ctx, s, func() (*teamChange, bool) { return s.newChange(), true })
	if err != nil {
		return nil, err
	}
	if err := edit(next); err != nil {
		return nil, err
	}
	if err := s.prepare(ctx, next); err != nil {
		next.rollBack()
		return nil, err
	}
	if err := s.save(next); err != nil {
		next.rollBack()
		return nil, err
	}
	return next, nil
}

func (s *supervisor) newChange() *teamChange {
	next := &teamChange{teamState: s.teamState, before: s.teamState, base: s.tasks.board.Work.Base, stopping: map[string]*agent{}}
	next.applied = new(*s.applied)
	for _, a := range s.agents {
		if a.isStopping && a.spec.Agent.Node == "" {
			next.stopping[a.spec.Agent.Name] = a
		}
	}
	return next
}

func (t teamState) members() []types.AgentConfig { return t.roster.members(t.applied.Config) }

func (s *supervisor) prepare(ctx context.Context, next *teamChange) error {
	if next.applied.Hub != s.hubConfig {
		return errHubChanged
	}
	withholdToken(ctx, next)
	next.prepared = map[string]*preparedMember{}
	for _, member := range next.members() {
		prepared, err := s.prepareMember(ctx, next, member)
		if err != nil {
			return err
		}
		next.prepared[member.Name] = prepared
	}
	if err := s.tasks.prepareWorktrees(ctx, next); err != nil {
		return err
	}
	return ctx.Err()
}

// prepareMember loads a member's plugin, and opens its runner or its link to a node.
func (s *supervisor) prepareMember(ctx context.Context, next *teamChange, member types.AgentConfig) (prepared *preparedMember, err error) {
	prepared = &preparedMember{member: member, workdir: member.Workdir}
	if prepared.plugin, err = pluginloader.ForAgent(member.Plugin, next.applied.Plugins); err != nil {
		return nil, fmt.Errorf("agent %s: %w", member.Name, err)
	}
	if member.Node != "" {
		if s.hub == nil {
			return nil, errNoHub
		}
		s.hub.Peer(member.Node) // connect here, not in the loop
		return prepared, nil
	}
	if before := next.before.prepared[member.Name]; before != nil && before.member.Node == "" {
		prepared.runner = before.runner
		return prepared, nil
	}
	if old := next.stopping[member.Name]; old != nil { // the old runner still writes the journal
		if err := s.await(ctx, func() bool { return !slices.Contains(s.agents, old) }); err != nil {
			return nil, err
		}
	}
	prepared.runner, err = s.openRunner(member.Name)
	return prepared, err
}

// save stores a change. It is atomic although it writes two files, since a change
// of the roster changes nothing in the applied config but possibly the base.
func (s *supervisor) save(next *teamChange) error {
	if err := next.applied.Save(s.host.Project.State(config.AppliedFile)); err != nil {
		return err
	}
	if next.roster.equal(next.before.roster) {
		return nil
	}
	return next.roster.save(s.host.Project.State(rosterFile))
}

// rollBack undoes prepare. Whatever it cannot undo is harmless, and `crux clean` removes it.
func (c *teamChange) rollBack() {
	ctx, cancel := context.WithTimeout(context.Background(), local.StopTimeout)
	defer cancel()
	var failures []error
	for _, undo := range slices.Backward(c.undo) {
		failures = append(failures, undo(ctx))
	}
	if err := errors.Join(failures...); err != nil {
		log.Printf("a failed change of the team could not be undone completely: %v", err)
	}
}

func (s *supervisor) apply(next *teamChange) {
	s.teamState = next.teamState
	s.config = next.applied.Config
	for _, member := range s.members() {
		s.drafterNames.Store(member.Name, member.IsDrafter)
	}
	s.tasks.configure(next)
	s.reconcile()
}
