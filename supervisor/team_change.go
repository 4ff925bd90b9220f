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
	"crux/internal/runner/pane"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// The team changes in three steps, and so either wholly or not at all. prepare does all
// that can fail or wait, outside the loop. Then one file is replaced, which decides what
// a supervisor goes on with after a crash. apply, in the loop, cannot fail.

// teamState is what a team runs with. Nothing in it is modified once it is applied.
type teamState struct {
	applied *config.Applied
	roster  roster
	// prepared holds one for each member, by name.
	prepared map[string]*preparedMember
}

// preparedMember is what has been prepared for one member.
type preparedMember struct {
	member types.AgentConfig
	plugin pluginloader.Plugin
	// workdir is the member's, or its counterpart in the member's worktree.
	workdir string
	// runner is opened for a member that is new on this machine, and started by the loop.
	runner *pane.Runner
}

// teamChange is a change of the team. Its lineup begins as a copy of the one before.
type teamChange struct {
	teamState
	before teamState
	// base is the board's before the change, and renamed a rename of it that git has shown.
	base    string
	renamed *worktree.BaseGone
	// stopping has, by name, those that are still stopping on this machine.
	stopping map[string]*agent
	// undo takes back what prepare has done to the repository, last first.
	undo []func(context.Context) error
}

// changeTeam makes the change that edit describes, after any other that is under way.
// It runs outside the loop.
func (s *supervisor) changeTeam(ctx context.Context, edit func(*teamChange) error) error {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	return s.changeLocked(ctx, edit)
}

func (s *supervisor) changeLocked(ctx context.Context, edit func(*teamChange) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.changesCtx, cancel)()
	next, err := read(ctx, s, func() (*teamChange, bool) { return s.newChange(), true })
	if err == nil {
		err = edit(next)
	}
	if err == nil {
		err = s.prepare(ctx, next)
	}
	if err == nil {
		err = s.save(next)
	}
	switch {
	case err == nil:
	case s.changesCtx.Err() != nil:
		next.rollBack()
		return api.ErrNoSupervisor
	default:
		next.rollBack()
		return err
	}
	// A commit that fails takes nothing back: the router keeps its team, and stores it with the next.
	err, _ = s.submit(func() error {
		if s.isStopping {
			return api.ErrNoSupervisor
		}
		s.apply(next)
		return nil
	})
	return err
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

func (l teamState) members() []types.AgentConfig { return l.roster.members(l.applied.Config) }

func (s *supervisor) prepare(ctx context.Context, next *teamChange) error {
	if next.applied.Hub != s.hubConfig {
		return errHubChanged
	}
	next.prepared = map[string]*preparedMember{}
	for _, member := range next.members() {
		placed, err := s.prepareMember(ctx, next, member)
		if err != nil {
			return err
		}
		next.prepared[member.Name] = placed
	}
	if err := s.tasks.prepareWorktrees(ctx, next); err != nil {
		return err
	}
	return ctx.Err()
}

// prepareMember prepares all but a member's worktree.
func (s *supervisor) prepareMember(ctx context.Context, next *teamChange, member types.AgentConfig) (placed *preparedMember, err error) {
	placed = &preparedMember{member: member, workdir: member.Workdir}
	if placed.plugin, err = pluginloader.ForMember(member.Plugin, next.applied.Plugins); err != nil {
		return nil, fmt.Errorf("agent %s: %w", member.Name, err)
	}
	if member.Node != "" {
		if s.hub == nil {
			return nil, errNoHub
		}
		s.hub.Peer(member.Node) // which connects
		return placed, nil
	}
	if before := next.before.prepared[member.Name]; before != nil && before.member.Node == "" {
		placed.runner = before.runner
		return placed, nil
	}
	if old := next.stopping[member.Name]; old != nil { // it still writes the journal
		if err := s.await(ctx, func() bool { return !slices.Contains(s.agents, old) }); err != nil {
			return nil, err
		}
	}
	placed.runner, err = pane.Open(s.host, member.Name)
	return placed, err
}

// save stores a plan. A change of the roster changes at most the base in the other file.
func (s *supervisor) save(next *teamChange) error {
	if err := next.applied.Save(s.host.Project.State(config.AppliedFile)); err != nil {
		return err
	}
	if next.roster.equal(next.before.roster) {
		return nil
	}
	return next.roster.save(s.host.Project.State(rosterFile))
}

// rollBack takes back what was prepared. What it cannot is of no harm, and `crux clean` removes it.
func (p *teamChange) rollBack() {
	if p == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	var failures []error
	for _, undo := range slices.Backward(p.undo) {
		failures = append(failures, undo(ctx))
	}
	if err := errors.Join(failures...); err != nil {
		log.Printf("a change of the team was given up, and has left something behind: %v", err)
	}
}

func (s *supervisor) apply(next *teamChange) {
	s.teamState = next.teamState
	s.config = next.applied.Config
	s.tasks.configure(next)
	s.reconcile()
}
