package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/pluginloader"
	"crux/internal/runner"
	"crux/internal/runner/local"
	"crux/internal/setup"
	"crux/internal/task/worktree"
	"crux/pkg/types"
	"crux/plugins/gemini"
)

// maxTurnsAtOnce limits the agents that run the gates side by side.
const maxTurnsAtOnce = 4

// checkTurns has each agent take a turn in a temporary project, which a running team knows nothing of.
// overBudget has the agents that may start no turn.
func (r *rehearsal) checkTurns(ctx context.Context, overBudget map[string]bool) []Finding {
	host, err := setup.NewTempHost("doctor")
	if err != nil {
		return []Finding{liveFailure(err)}
	}
	host.Origin = r.project
	restore := preserveSettings(r.cfg.Agents)
	findings := make([][]Finding, len(r.cfg.Agents))
	slots := make(chan struct{}, maxTurnsAtOnce)
	var group sync.WaitGroup
	for i, agent := range r.cfg.Agents {
		if why, fix := r.whyNoTurn(agent, overBudget); why != "" {
			findings[i] = []Finding{newFinding("turn", Warning, agent.Name+" took no turn, as "+why, fix)}
			continue
		}
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			var err error
			if findings[i], err = r.checkTurn(ctx, host, i); err != nil {
				findings[i] = append(findings[i], findingFromText("turn", Failure, agent.Name+": "+err.Error(), changeSettings))
			}
		})
	}
	group.Wait()
	if err := errors.Join(host.Remove(), restore()); err != nil {
		findings = append(findings, []Finding{liveFailure(err)})
	}
	return slices.Concat(findings...)
}

// whyNoTurn says why an agent cannot be part of the rehearsal, and what to do about it. why is "" if it can.
func (r *rehearsal) whyNoTurn(agent types.AgentConfig, overBudget map[string]bool) (why, fix string) {
	ask := "with the team up, try it with `crux ask " + types.ShellWord(agent.Name) + " TEXT`"
	switch {
	case agent.Node != "":
		return "it runs on node " + agent.Node, "run `crux doctor` there; " + ask
	case agent.Browser != types.Browser{}:
		return "only the team has its browser's sign-in", ask
	case overBudget[agent.Name]:
		return "a budget is spent", "see below"
	case agent.Worktree && !r.isSetUp:
		return "no worktree can be set up", "correct the failure above first"
	}
	return "", ""
}

// checkTurn rehearses the agent at a position in the team. One that takes tasks gets a worktree, and runs the gates.
func (r *rehearsal) checkTurn(ctx context.Context, host setup.TempHost, position int) (findings []Finding, err error) {
	agent := r.cfg.Agents[position]
	t := &turn{agent: agent}
	if ctx.Err() != nil || !agent.Worktree {
		return r.takeTurn(ctx, host, position, t, agent.Workdir)
	}
	r.progress("setting up a worktree for " + agent.Name)
	place, failure, err := r.repo.BeginRehearsal(ctx, agent.Name, agent.Workdir, r.logDir(), agent.Sandbox, r.work)
	if place != nil {
		defer func() { err = errors.Join(err, place.End(ctx)) }()
	}
	if err != nil {
		return nil, err
	}
	if failure != nil {
		fix := cmp.Or(failure.Refusal, suggestFix(worktree.SetupName, failure.Output, r.cfg))
		finding := personFinding(worktree.SetupName, Failure, "it fails in the worktree of "+agent.Name+", and so would its tasks", fix)
		finding.Output = failure.Output
		return []Finding{finding}, nil
	}
	t.gates = r.passedGates
	if slices.ContainsFunc(t.gates, func(gate config.Gate) bool { return gate.IsExclusive }) {
		unlock, err := place.LockGates(ctx)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	return r.takeTurn(ctx, host, position, t, place.Workdir)
}

// takeTurn runs an agent in workdir for its turn, and says how that went.
func (r *rehearsal) takeTurn(ctx context.Context, host setup.TempHost, position int, t *turn, workdir string) ([]Finding, error) {
	plugin, err := pluginloader.ForAgent(t.agent.Plugin, r.cfg.Plugins)
	if err != nil || ctx.Err() != nil {
		return nil, err
	}
	agent := t.agent
	agent.Workdir = workdir
	agent.DenyAfter = denyDelay
	agent.Intercept = false
	// The token has the agent load crux's tools. They lead to the temporary project, and so to no team.
	spec := local.Host{Host: host.Host}.Spec(local.Member{Agent: agent, Position: position, Token: "rehearsal"}, plugin, r.cfg)
	abilities := runner.NewAbilities(spec, r.cfg.Plugins)
	t.isRegex = abilities.IsRegex
	t.isInterpreter = abilities.IsInterpreter
	r.progress(agent.Name + " takes a turn")
	started, err := host.Start(spec)
	if err != nil {
		return nil, err
	}
	t.take(ctx, started)
	started.End("the end of `crux doctor`")
	findings := t.findings()
	for i, finding := range findings {
		findings[i].Message = types.EscapeHidden(local.Redact(finding.Message, t.agent, os.Environ()))
		findings[i].Output = local.Redact(finding.Output, t.agent, os.Environ())
	}
	return findings, nil
}

// preserveSettings returns a function that undoes what a launch of Gemini CLI adds to a folder of the user's.
func preserveSettings(agents []types.AgentConfig) (restore func() error) {
	var undo []func() error
	for _, agent := range agents {
		if agent.Plugin != "gemini" || agent.Worktree || agent.Node != "" {
			continue
		}
		path := gemini.ProjectFile(agent.Workdir)
		hadFolder := fileutil.Exists(filepath.Dir(path))
		before, readErr := os.ReadFile(path)
		undo = append(undo, func() error {
			after, err := os.ReadFile(path)
			switch {
			case err != nil || readErr == nil && bytes.Equal(before, after):
				return nil
			case readErr == nil:
				return os.WriteFile(path, before, 0o600)
			case hadFolder:
				return os.Remove(path)
			}
			return errors.Join(os.Remove(path), os.Remove(filepath.Dir(path)))
		})
	}
	return func() (err error) {
		for _, each := range undo {
			err = errors.Join(err, each())
		}
		return err
	}
}
