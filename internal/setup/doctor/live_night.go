package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/internal/ui/format"
	"crux/internal/usage"
	"crux/internal/waits"
	"crux/pkg/types"
)

// checkCheckout finds what in the user's checkout would hold merges up.
func (r *rehearsal) checkCheckout(ctx context.Context) []Finding {
	if !hasWorkers(r.cfg) {
		return nil
	}
	blocked, modified, err := r.repo.InspectCheckout(ctx, r.work.Base)
	switch {
	case err != nil:
		return []Finding{gitFailure(err)}
	case blocked != "":
		finding := findingFromText("checkout", Failure, "every merge would wait, as "+blocked, "check out another branch")
		finding.Person = true
		return []Finding{finding}
	case len(modified) > 0:
		message := "a task that changes one of your uncommitted files would wait: " + format.OneLine(strings.Join(modified, ", "), 200)
		return []Finding{personFinding("checkout", Warning, message, "commit or stash your changes")}
	}
	return []Finding{okFinding("checkout", "nothing in it is in the way of a merge")}
}

// checkSigning signs a commit, if the user's git signs those of merges.
func (r *rehearsal) checkSigning(ctx context.Context) []Finding {
	if !hasWorkers(r.cfg) {
		return nil
	}
	const unlock = "keep the key unlocked for the night, with `ssh-add` or gpg-agent's default-cache-ttl and max-cache-ttl; " +
		"or run `git config commit.gpgSign false`"
	signing, err := r.repo.TrySigning(ctx, r.work.Base)
	_, isNotSigned := errors.AsType[worktree.SignError](err)
	switch {
	case isNotSigned:
		finding := personFinding("signing", Failure, "git cannot sign a commit without you, so every merge would wait", unlock)
		finding.Output = err.Error()
		return []Finding{finding}
	case err != nil:
		return []Finding{gitFailure(err)}
	case signing.IsPassphraseCached:
		return []Finding{personFinding("signing", Warning, "git signs only while gpg-agent remembers your passphrase", unlock)}
	case signing.IsOn:
		return []Finding{okFinding("signing", "git signs a commit without asking")}
	}
	return nil
}

// checkHolds finds the budgets that are spent, and the agents that wait for a person already.
func (r *rehearsal) checkHolds(ctx context.Context) (findings []Finding, overBudget map[string]bool) {
	overBudget = map[string]bool{}
	var queues map[string]store.QueueState
	err := store.WithReadOnly(r.project.State(store.File), func(s *store.Store) (err error) {
		if findings, err = checkBudgets(r.cfg, s, overBudget); err != nil {
			return err
		}
		snapshot, err := s.Snapshot()
		queues = snapshot.QueueStates
		return err
	})
	if err != nil {
		findings = append(findings, findingFromText("store", Warning, err.Error(), "see the check of the store above"))
	}
	waiting := map[string]*types.WaitsFor{}
	for name, queue := range queues { // these holds outlast `crux down`
		switch {
		case queue.IsContextFull:
			waiting[name] = waits.ContextFull(name)
		case queue.Paused:
			waiting[name] = waits.Paused(name)
		}
	}
	team, _ := fetchStatus(ctx, r.project) // Check has reported on the supervisor
	for _, agent := range team.Agents {
		waiting[agent.Name] = agent.WaitsFor
	}
	for _, agent := range r.cfg.Agents {
		if w := waiting[agent.Name]; w.NeedsPerson() && w.Cause != types.WaitBudget {
			fix := cmp.Or(w.Advice, "run `"+cmp.Or(w.Command, "crux status")+"`")
			findings = append(findings, personFinding("team", Failure, agent.Name+" waits for you now: "+w.Text, fix))
		}
	}
	if len(team.Pending) > 0 {
		const message = "the team runs without the latest changes to its file, which this rehearsal had"
		findings = append(findings, newFinding("team", Warning, message, "run `crux reload`"))
	}
	return findings, overBudget
}

// checkBudgets returns a finding for each budget that is spent, and adds the agents that it holds to overBudget.
func checkBudgets(cfg *config.Config, s *store.Store, overBudget map[string]bool) (findings []Finding, err error) {
	year, month, day := time.Now().Date()
	// The team's budget is that of an agent with no name.
	for _, owner := range append([]types.AgentConfig{{Budget: cfg.Budget}}, cfg.Agents...) {
		if owner.Budget == (types.Budget{}) {
			continue
		}
		var since time.Time
		if owner.Budget.Daily {
			since = time.Date(year, month, day, 0, 0, 0, 0, time.Local)
		}
		totals, err := s.UsageTotals(since)
		if err != nil {
			return findings, err
		}
		reason := usage.Prices(cfg.Prices).SpentReason(owner.Budget, owner.Name, totals)
		if reason == "" {
			continue
		}
		message := cmp.Or(owner.Name, "the team") + "'s " + reason
		findings = append(findings, personFinding("budget", Failure, message, "raise it in the team file, and run `crux reload` if the team is up"))
		for _, agent := range cfg.Agents {
			overBudget[agent.Name] = overBudget[agent.Name] || owner.Name == "" || owner.Name == agent.Name
		}
	}
	return findings, nil
}

// checkSettings finds the keys of the team file that leave something to a person.
func checkSettings(cfg *config.Config) []Finding {
	findings := findingsPerAgent("night", Warning, cfg.Agents, func(agent types.AgentConfig) (problems []string) {
		if agent.Restart == types.RestartNever {
			problems = append(problems, "after a crash it stays down, and its task does not go on; remove `restart: never`")
		}
		if agent.Worktree && agent.StallTimeout == 0 {
			problems = append(problems, "a turn that hangs is never stopped; remove `stall_timeout: 0`")
		}
		regex, isRegex := cfg.Plugins[agent.Plugin]
		mayAsk := agent.Permission != types.PermissionAutonomous && (!isRegex || regex.BlockedPattern != "")
		if mayAsk && agent.DenyAfter == 0 {
			problems = append(problems, "a request for approval waits until you answer; set `deny_after: 2m`, or use `crux run --deny-after 2m`")
		}
		if agent.Worktree && cfg.Work.Review != "" && !hasReviewer(cfg, agent) {
			problems = append(problems, "nobody else has the address "+cfg.Work.Review+" to review its tasks; add a reviewer")
		}
		return problems
	})
	if hasWorkers(cfg) && cfg.Work.Merge == config.MergeManual {
		const message = "under `merge: manual`, each task waits for your `crux task merge`, and so do those that come after it"
		findings = append(findings, newFinding("night", Warning, message, "set `merge: auto`"))
	}
	if !cfg.KeepAwake {
		findings = append(findings, newFinding("night", Warning, "the machine may fall asleep while tasks are open", "remove `keep_awake: false`"))
	}
	for i := range findings {
		findings[i].Person = true
	}
	return findings
}

func hasReviewer(cfg *config.Config, author types.AgentConfig) bool {
	return slices.ContainsFunc(cfg.Agents, func(agent types.AgentConfig) bool {
		return agent.Name != author.Name && (agent.Name == cfg.Work.Review || agent.Role == cfg.Work.Review)
	})
}
