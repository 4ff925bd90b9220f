package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"syscall"
	"time"

	"crux/internal"
	"crux/internal/api"
	"crux/pkg/types"
)

// A plan is drafted by a member of its own, so that no agent has to be free or loses its conversation. What keeps
// it from changing anything is who it is, and not what it is told: see drafter.member.

// ownerCheckInterval is how often the supervisor looks whether a drafter's `crux plan` still runs.
const ownerCheckInterval = time.Second

// drafter is a member that drafts one plan, with the settings of the team file's agent Like.
type drafter struct {
	addedMember
	// Dir is its folder, in a checkout that is discarded.
	Dir string `json:"Dir"`
	// Key and PID are those of the request that started it.
	Key string `json:"Key"`
	PID int    `json:"PID"`
}

// member returns a drafter's settings. With a role of its own and no worktree, it gets no task, no review
// and no message for a role, and no route passes its replies on.
func (d drafter) member(like types.AgentConfig) types.AgentConfig {
	member := like
	member.Name = d.Name
	member.Role = d.Name
	member.IsDrafter = true
	member.Node = ""
	member.Workdir = d.Dir
	member.Worktree = false
	member.CanMessage = []string{}
	member.Permission = types.PermissionReadonly
	if like.Permission != types.PermissionReadonly { // an allowed command may write
		member.Allow = nil
	}
	return member
}

// isDrafter reports whether an agent is or last was a drafter. It runs outside the loop.
func (s *supervisor) isDrafter(name string) bool {
	isDrafter, _ := s.drafterNames.Load(name)
	return isDrafter == true
}

func (s *supervisor) startDraft(ctx context.Context, request api.DraftRequest) (api.Agent, error) {
	s.shareScripts(ctx)
	d, err := s.addDrafter(ctx, request)
	if err != nil {
		return api.Agent{}, err
	}
	a, _, err := s.resolve(d.Name)
	if err != nil {
		return api.Agent{}, err
	}
	a.runner.Forget() // an earlier drafter of this name may have left a conversation
	// Only once it has started is it known whether an unknown program would run the prompt.
	isInterpreter, err := read(ctx, s, func() (bool, bool) {
		return a.isInterpreter(), !a.spec.MayInterpret || a.state != types.StateStarting
	})
	if err != nil || isInterpreter {
		return api.Agent{}, cmp.Or(err, errInterpreter(d.Like))
	}
	return s.awaitAgent(ctx, a)
}

func errInterpreter(name string) error {
	return types.Invalidf("%s is a shell or a REPL, which would run the spec; name an agent that is a model with --to", name)
}

// addDrafter checks out the base for a new drafter, and adds that to the team.
func (s *supervisor) addDrafter(ctx context.Context, request api.DraftRequest) (d drafter, err error) {
	s.draftMu.Lock()
	defer s.draftMu.Unlock()
	var like types.AgentConfig
	err = s.inLoop(func() (err error) {
		like, err = s.chooseDrafter(request.Like)
		return err
	})
	if err != nil {
		return d, err
	}
	repo, err := s.tasks.openRepo(ctx)
	if err != nil {
		return d, err
	}
	err = s.changeTeam(ctx, func(next *teamChange) (err error) {
		d = next.roster.drafterOf(request.Key)
		if d.Name != "" { // the request is a repeat
			return nil
		}
		d = drafter{addedMember: addedMember{Name: unusedDrafterName(like.Name, next), Like: like.Name}, Key: request.Key, PID: request.PID}
		if at := slices.IndexFunc(next.roster.Added, func(added addedMember) bool { return added.Name == like.Name }); at >= 0 {
			d.Like = next.roster.Added[at].Like
		}
		work := next.applied.Work
		work.Base = next.base
		regex := next.applied.Plugins[like.Plugin]
		commandLine := slices.Concat([]string{regex.Binary}, regex.Args, like.Command, like.Args)
		d.Dir, err = repo.CheckOutForDraft(ctx, d.Name, like.Workdir, commandLine, work)
		next.roster.Drafters = append(slices.Clone(next.roster.Drafters), d)
		return err
	})
	if err == nil {
		go s.watchDrafter(d)
	}
	return d, err
}

// unusedDrafterName returns a name that is no address of the team, and that no route knows.
func unusedDrafterName(like string, team *teamChange) string {
	name := like + "-plan"
	hasName := func(member types.AgentConfig) bool { return member.Name == name || member.Role == name }
	for n := 2; slices.ContainsFunc(slices.Concat(team.applied.Agents, team.members()), hasName); n++ {
		name = fmt.Sprint(like, "-plan-", n)
	}
	return name
}

// chooseDrafter returns the agent to copy, among those with an address or else among all.
func (s *supervisor) chooseDrafter(address string) (types.AgentConfig, error) {
	candidates := slices.DeleteFunc(slices.Clone(s.agents), func(a *agent) bool {
		member := a.spec.Agent
		isAddressed := address == "" || member.Name == address || member.Role == address && s.find(address) == nil
		return !isAddressed || member.IsDrafter || s.prepared[member.Name] == nil
	})
	if len(candidates) == 0 {
		return types.AgentConfig{}, types.Invalidf("no agent or role is named %q; `crux status` lists them", address)
	}
	best := slices.MinFunc(candidates, func(a, b *agent) int { return cmp.Compare(s.draftingRank(a), s.draftingRank(b)) })
	member := s.prepared[best.spec.Agent.Name].member
	switch {
	case member.Node != "":
		return member, types.Invalidf("%s runs on the node %s, and a plan is drafted on this machine; name an agent here with --to",
			member.Name, member.Node)
	case best.isInterpreter():
		return member, errInterpreter(member.Name)
	}
	return member, nil
}

// draftingRank is lowest for the agent that is best suited to draft a plan.
func (s *supervisor) draftingRank(a *agent) int {
	member := a.spec.Agent
	hasAddress := func(addresses ...string) bool {
		return slices.Contains(addresses, member.Name) || slices.Contains(addresses, member.Role)
	}
	switch {
	case member.Node != "" || a.isInterpreter():
		return 6
	case a.state == types.StateRateLimited || a.state == types.StateExited:
		return 5
	case hasAddress("planner"):
		return 0
	case hasAddress("lead", "orchestrator"):
		return 1
	case a.abilities.IsRegex: // it may be no model at all
		return 4
	case member.Worktree: // it can read a repository, which a web page cannot
		return 2
	}
	return 3
}

// watchDrafter removes a drafter whose `crux plan` was killed.
func (s *supervisor) watchDrafter(d drafter) {
	for !errors.Is(syscall.Kill(d.PID, 0), syscall.ESRCH) {
		internal.Sleep(s.changesCtx, ownerCheckInterval)
		if s.changesCtx.Err() != nil {
			return
		}
	}
	if _, err := s.endDraft(s.changesCtx, api.DraftRequest{Key: d.Key}); err != nil && s.changesCtx.Err() == nil {
		log.Printf("remove %s, which drafted a plan: %v", d.Name, err)
	}
}

func (s *supervisor) endDraft(ctx context.Context, request api.DraftRequest) (api.None, error) {
	s.draftMu.Lock()
	defer s.draftMu.Unlock()
	ctx = context.WithoutCancel(ctx) // a caller that gives up must not leave the checkout behind
	name, err := read(ctx, s, func() (string, bool) { return s.roster.drafterOf(request.Key).Name, true })
	if err != nil || name == "" {
		return api.None{}, err
	}
	if _, err := s.remove(ctx, api.AgentRequest{Name: name}); err != nil {
		return api.None{}, err
	}
	repo, err := s.tasks.openRepo(ctx)
	if err != nil {
		return api.None{}, err
	}
	return api.None{}, repo.RemoveDraftCheckout(ctx, name)
}
