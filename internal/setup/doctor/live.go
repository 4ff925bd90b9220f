package doctor

import (
	"context"
	"errors"
	"slices"
	"sync"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/task/forge/access"
	"crux/internal/task/gatelog"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// LiveOptions says how CheckLive runs.
type LiveOptions struct {
	// IsGatesOnly leaves out all but the set-up, the hook and the gates.
	IsGatesOnly bool
	// Progress is told what is being done, possibly by several goroutines.
	Progress func(text string)
}

// rehearsal is one run of CheckLive. live_gates.go tries the gates, live_agents.go the agents' turns and
// live_notice.go a notice. live_night.go looks for what else would wait for a person.
type rehearsal struct {
	cfg      *config.Config
	project  project.Project
	progress func(text string)
	// repo is nil if the team has no use for git. work has the name of the base filled in.
	repo *worktree.Repo
	work config.Work

	// isSetUp says that the set-up command has passed on the base, and passedGates are the gates that have.
	isSetUp     bool
	passedGates []config.Gate
}

// CheckLive implements `crux doctor --live`: it rehearses a night of the team around dir. examined is
// the result of Check, whose findings CheckLive does not repeat.
func CheckLive(ctx context.Context, dir string, examined []Finding, options LiveOptions) []Finding {
	path, err := config.Find(dir)
	if errors.Is(err, config.ErrNotFound) {
		return []Finding{newFinding("live", Failure, "there is no team file to try", "write one with `crux init`")}
	}
	skipped := []Finding{newFinding("live", Warning, "nothing was run", "correct the failures above first")}
	gitFailed := slices.ContainsFunc(examined, func(f Finding) bool { return f.Check == "git" && f.Level == Failure })
	if err != nil || gitFailed {
		return skipped
	}
	cfg, err := config.Load(path, pluginloader.Adapters())
	if err != nil {
		return skipped
	}
	access.Withhold(ctx, cfg)
	r := &rehearsal{cfg: cfg, project: project.Project(cfg.Root), progress: options.Progress, work: cfg.Work}
	if err := r.openRepo(ctx); err != nil {
		return redactSecrets([]Finding{gitFailure(err)})
	}
	return redactSecrets(r.run(ctx, options.IsGatesOnly))
}

func (r *rehearsal) run(ctx context.Context, isGatesOnly bool) []Finding {
	var mu sync.Mutex
	var teardowns []Finding
	if r.repo != nil {
		r.repo.OnTeardownFailure = func(failure worktree.TeardownFailure) {
			mu.Lock()
			defer mu.Unlock()
			const message = "worktrees.teardown fails, so what tasks start may keep running"
			finding := newFinding(types.TeardownName, Warning, message, "correct it in the team file")
			finding.Output = failure.Err.Error()
			teardowns = []Finding{finding}
		}
	}
	findings := r.checkGates(ctx)
	if isGatesOnly || ctx.Err() != nil {
		return append(findings, teardowns...)
	}
	// The signing comes before the agents, since a gpg-agent that it starts would be ended along with them.
	findings = slices.Concat(findings, r.checkCheckout(ctx), r.checkSigning(ctx))
	holds, overBudget := r.checkHolds(ctx)
	turns := r.checkTurns(ctx, overBudget)
	return slices.Concat(findings, teardowns, turns, holds, checkSettings(r.cfg), r.checkNotice(ctx))
}

// openRepo opens the repository, if the team uses it, and has worktrees go where `crux up` would put them.
func (r *rehearsal) openRepo(ctx context.Context) (err error) {
	if len(r.work.Gates) == 0 && r.work.Setup == "" && !hasWorkers(r.cfg) {
		return nil
	}
	if r.repo, r.work.Base, err = openBase(ctx, r.cfg); err != nil {
		return err
	}
	if err := r.project.PrepareState(); err != nil || r.project.SupervisorPID() != 0 { // a running team has chosen the folder
		return err
	}
	return r.repo.SetRoot(ctx, r.work)
}

// logDir returns the folder for the commands' logs. Its name has a space, which no task's id has.
func (r *rehearsal) logDir() string { return gatelog.Folder(r.project, "crux doctor") }

func liveFailure(err error) Finding {
	return findingFromText("live", Failure, err.Error(), "correct that, and run `crux doctor --live` again")
}

// hasWorkers reports whether a team takes tasks.
func hasWorkers(cfg *config.Config) bool {
	return slices.ContainsFunc(cfg.Agents, func(agent types.AgentConfig) bool { return agent.Worktree })
}
