package doctor

import (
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
)

// Live rehearses the work of the team around dir, and so runs what its file names.
// Examine has to have come first: Live repeats none of its findings.
func Live(ctx context.Context, dir string, examined []Finding, progress func(text string)) []Finding {
	path, err := config.Find(dir)
	if errors.Is(err, config.ErrNotFound) {
		return []Finding{newFinding("live", Failure, "there is no team file to try", "write one with `crux init`")}
	}
	var cfg *config.Config
	if err == nil {
		cfg, err = config.Load(path, pluginloader.Adapters())
	}
	if err != nil || slices.ContainsFunc(examined, func(f Finding) bool { return f.Check == "git" && f.Level == Failure }) {
		return []Finding{newFinding("live", Warning, "nothing was run", "correct the failures above first")}
	}
	return redactSecrets(runGates(ctx, cfg, progress))
}

// runGates runs the set-up and the gates on the base, and gives a finding for each.
func runGates(ctx context.Context, cfg *config.Config, progress func(string)) (findings []Finding) {
	work := cfg.Work
	commands := work.Gates
	if len(commands) == 0 {
		findings = append(findings, newFinding("gates", Warning, "the team file has none, so no task is checked", "add `gates: [make test]`, with your project's command"))
	}
	if work.Setup != "" {
		commands = slices.Concat([]config.Gate{{Name: worktree.Setup, Run: work.Setup}}, commands)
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
	logs := &progressReporter{logDir: gatelog.Folder(p, "crux doctor"), since: time.Now(), progress: progress} // no task's id has a space
	err = prepareWorktreeRoot(ctx, p, repo, work)
	var failure *worktree.Failure
	if err == nil {
		progress(fmt.Sprintf("trying %s in a fresh worktree", base))
		stop := logs.follow()
		failure, err = repo.CheckBase(ctx, logs.logDir, work)
		stop()
	}
	if err != nil {
		return append(findings, findingFromText("live", Failure, err.Error(), "correct that, and run `crux doctor --live` again"))
	}

	failed := false
	for _, command := range commands {
		check := "gates"
		if command.Name == worktree.Setup && command.Run == work.Setup {
			check = worktree.Setup
		}
		switch {
		case failed:
			findings = append(findings, newFinding(check, Warning, commandTitle(command)+" was not run", "correct the failure above first"))
		case failure != nil && failure.Gate == command.Name:
			failed = true
			finding := newFinding(check, Failure, fmt.Sprintf("%s fails on %s, so every task would", commandTitle(command), base), suggestFix(check, failure.Output, cfg))
			finding.Output, finding.Log = failure.Output, logs.failedLog()
			findings = append(findings, finding)
		default:
			findings = append(findings, okFinding(check, "%s passes on %s", commandTitle(command), base))
		}
	}
	if failure != nil && !failed { // between the set-up and the gates
		fix := "have worktrees.setup install what it needs, or set `commit: {hooks: false}`"
		finding := newFinding("hooks", Failure, fmt.Sprintf("the hook %s fails on %s, so every task would", failure.Gate, base), fix)
		finding.Output, finding.Log = failure.Output, logs.failedLog()
		return []Finding{finding}
	}
	return findings
}

// prepareWorktreeRoot has the worktree made where `crux up` would make it. A running team has chosen already.
func prepareWorktreeRoot(ctx context.Context, p project.Project, repo *worktree.Repo, work config.Work) error {
	if err := p.PrepareState(); err != nil {
		return err
	}
	if p.Supervisor() != 0 {
		return nil
	}
	return repo.SetRoot(ctx, work)
}

func commandTitle(command config.Gate) string {
	if strings.Contains(strings.TrimSpace(command.Run), "\n") {
		return command.Name
	}
	return "`" + strings.TrimSpace(command.Run) + "`"
}

// suggestFix says what to do about a command's output, which ends with how it ended.
func suggestFix(check, output string, cfg *config.Config) string {
	key, limit := "gates", "the gate's timeout"
	if check == worktree.Setup {
		key = "worktrees.setup"
		limit = "worktrees.setup_timeout"
	}
	absent := regexp.MustCompile(`(?m)([\w.+/-]+): (?:command )?not found$`).FindStringSubmatch(output)
	switch {
	case strings.Contains(output, "(timed out after "):
		return "raise " + limit + ", or give the command the option that makes it run once and end"
	case strings.HasSuffix(output, "(signal: terminated)"), strings.HasSuffix(output, "(signal: hangup)"):
		return "it was ended from outside, as by `crux up` or `crux down`; run `crux doctor --live` again"
	case absent != nil:
		return fmt.Sprintf("%s was not found: install it on PATH, or have worktrees.setup install it", absent[1])
	case regexp.MustCompile(`(?i)(frozen.lockfile|lock ?file|package-lock\.json).*(out.?of.?date|outdated|up to date|in sync|update|modified)`).MatchString(output):
		return "bring the lock file up to date and commit it"
	}
	fix := "correct " + key + " in the team file, or commit a fix. The worktree has only what is committed, so what the command needs has to come from worktrees.setup or worktrees.copy"
	env := filepath.Join(cfg.Root, ".env")
	_, err := os.Stat(env)
	if err == nil && len(cfg.Work.Copy) == 0 {
		fix += ", such as `copy: [.env]`"
	}
	return fix
}
