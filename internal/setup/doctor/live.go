package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/task/gatelog"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// CheckLive implements `crux doctor --live`: it runs the set-up command and the gates of the team
// around dir. examined is the result of Check, whose findings CheckLive does not repeat.
func CheckLive(ctx context.Context, dir string, examined []Finding, progress func(text string)) []Finding {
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
	return redactSecrets(runGates(ctx, cfg, progress))
}

// runGates runs the set-up command and the gates on the base, and returns a finding for each.
func runGates(ctx context.Context, cfg *config.Config, progress func(string)) (findings []Finding) {
	work := cfg.Work
	commands := work.Gates
	if len(commands) == 0 {
		const fix = "add `gates: [make test]`, with your project's command"
		findings = append(findings, newFinding("gates", Warning, "the team file has none, so no task is checked", fix))
	}
	if work.Setup != "" {
		commands = slices.Concat([]config.Gate{{Name: worktree.SetupName, Run: work.Setup}}, commands)
	}
	if len(commands) == 0 {
		return findings
	}
	repo, base, err := openBase(ctx, cfg)
	if err != nil {
		return append(findings, gitFailure(err))
	}
	work.Base = base
	p := project.Project(cfg.Root)
	// The space keeps this folder apart from those of tasks, whose ids have none.
	logs := &progressReporter{logDir: gatelog.Folder(p, "crux doctor"), since: time.Now(), progress: progress}
	failure, err := runOnBase(ctx, p, repo, work, hasConfinedWorker(cfg), logs)
	if err != nil {
		return append(findings, findingFromText("live", Failure, err.Error(), "correct that, and run `crux doctor --live` again"))
	}
	failureFinding := func(check, what, fix string) Finding {
		finding := newFinding(check, Failure, fmt.Sprintf("%s fails on %s, so every task would fail too", what, base), fix)
		finding.Fix = cmp.Or(failure.Refusal, finding.Fix)
		finding.Output = failure.Output
		finding.Log = logs.failedLog()
		return finding
	}

	hasFailed := false
	for _, command := range commands {
		check := "gates"
		if command.Name == worktree.SetupName && command.Run == work.Setup {
			check = worktree.SetupName
		}
		title := commandTitle(command)
		switch {
		case hasFailed:
			findings = append(findings, newFinding(check, Warning, title+" was not run", "correct the failure above first"))
		case failure != nil && failure.Gate == command.Name:
			hasFailed = true
			findings = append(findings, failureFinding(check, title, suggestFix(check, failure.Output, cfg)))
		default:
			findings = append(findings, okFinding(check, "%s passes on %s", title, base))
		}
	}
	if failure != nil && !hasFailed { // a commit hook, which runs between the set-up and the gates
		const fix = "have worktrees.setup install what it needs, or set `commit: {hooks: false}`"
		return []Finding{failureFinding("hooks", "the hook "+failure.Gate, fix)}
	}
	return findings
}

// runOnBase runs the commands in a fresh worktree, in the folder that `crux up` would use.
func runOnBase(
	ctx context.Context, p project.Project, repo *worktree.Repo, work config.Work, isConfined bool, logs *progressReporter,
) (*worktree.Failure, error) {
	if err := p.PrepareState(); err != nil {
		return nil, err
	}
	if p.SupervisorPID() == 0 { // a running team has chosen the folder already
		if err := repo.SetRoot(ctx, work); err != nil {
			return nil, err
		}
	}
	logs.progress(fmt.Sprintf("trying %s in a fresh worktree", work.Base))
	stop := logs.follow()
	defer stop()
	gates, err := repo.CheckBase(ctx, logs.logDir, isConfined, work)
	return gates.Failure, err
}

func commandTitle(command config.Gate) string {
	if strings.Contains(strings.TrimSpace(command.Run), "\n") {
		return command.Name
	}
	return "`" + strings.TrimSpace(command.Run) + "`"
}

// suggestFix returns advice for a failed command. Its output ends with how it exited.
func suggestFix(check, output string, cfg *config.Config) string {
	key := "gates"
	limit := "the gate's timeout"
	if check == worktree.SetupName {
		key = "worktrees.setup"
		limit = "worktrees.setup_timeout"
	}
	notFound := regexp.MustCompile(`(?m)([\w.+/-]+): (?:command )?not found$`).FindStringSubmatch(output)
	staleLockFile := regexp.MustCompile(
		`(?i)(frozen.lockfile|lock ?file|package-lock\.json).*(out.?of.?date|outdated|up to date|in sync|update|modified)`)
	switch {
	case strings.Contains(output, "(timed out after "):
		return "raise " + limit + ", or give the command the option that makes it run once and end"
	case strings.HasSuffix(output, "(signal: terminated)"), strings.HasSuffix(output, "(signal: hangup)"):
		return "it was stopped from outside, for example by `crux up` or `crux down`; run `crux doctor --live` again"
	case notFound != nil:
		return fmt.Sprintf("%s was not found: install it on PATH, or have worktrees.setup install it", notFound[1])
	case staleLockFile.MatchString(output):
		return "bring the lock file up to date and commit it"
	}
	fix := "correct " + key + " in the team file, or commit a fix. The worktree has only what is committed, " +
		"so what the command needs has to come from worktrees.setup or worktrees.copy"
	_, err := os.Stat(filepath.Join(cfg.Root, ".env"))
	if err == nil && len(cfg.Work.Copy) == 0 {
		fix += ", such as `copy: [.env]`"
	}
	return fix
}

// hasConfinedWorker reports whether the gates of some task would run in a sandbox.
func hasConfinedWorker(cfg *config.Config) bool {
	return slices.ContainsFunc(cfg.Agents, func(agent types.AgentConfig) bool { return agent.Worktree && agent.Sandbox })
}
