package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"crux/internal/config"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// checkGates runs the set-up command, the pre-commit hook and the gates on the base, and returns a finding
// for each. It records in r what has passed.
func (r *rehearsal) checkGates(ctx context.Context) (findings []Finding) {
	if len(r.work.Gates) == 0 {
		const fix = "add `gates: [make test]`, with your project's command"
		findings = append(findings, newFinding("gates", Warning, "the team file has none, so no task is checked", fix))
	}
	if r.repo == nil {
		return findings
	}
	logs := &progressReporter{logDir: r.logDir(), since: time.Now(), progress: r.progress}
	r.progress(fmt.Sprintf("trying %s in a fresh worktree", r.work.Base))
	stop := logs.follow()
	result, err := r.repo.CheckBase(ctx, logs.logDir, hasConfinedWorker(r.cfg), r.work)
	stop()
	if err != nil {
		return append(findings, liveFailure(err))
	}
	return slices.Concat(findings, r.describeGates(result.Failure, logs.failedLog()), flakyFindings(result))
}

// describeGates returns a finding for each command. failure is nil if all have passed.
func (r *rehearsal) describeGates(failure *worktree.Failure, log string) (findings []Finding) {
	commands := r.work.Gates
	if r.work.Setup != "" {
		commands = slices.Concat([]config.Gate{{Name: worktree.SetupName, Run: r.work.Setup}}, commands)
	}
	failureFinding := func(check, what, fix string) Finding {
		message := fmt.Sprintf("%s fails on %s, so every task would fail too", what, r.work.Base)
		finding := personFinding(check, Failure, message, cmp.Or(failure.Refusal, fix))
		finding.Output = failure.Output
		finding.Log = log
		return finding
	}
	r.isSetUp = failure == nil || failure.Gate != worktree.SetupName
	isHook := failure != nil && !slices.ContainsFunc(commands, func(command config.Gate) bool { return command.Name == failure.Gate })
	if isHook { // it runs between the set-up and the gates
		const fix = "have worktrees.setup install what it needs, or set `commit: {hooks: false}`"
		return []Finding{failureFinding("hooks", "the hook "+failure.Gate, fix)}
	}
	hasFailed := false
	for _, command := range commands {
		check := "gates"
		if command.Name == worktree.SetupName && command.Run == r.work.Setup {
			check = worktree.SetupName
		}
		title := commandTitle(command)
		switch {
		case hasFailed:
			findings = append(findings, newFinding(check, Warning, title+" was not run", "correct the failure above first"))
		case failure != nil && failure.Gate == command.Name:
			hasFailed = true
			findings = append(findings, failureFinding(check, title, suggestFix(check, failure.Output, r.cfg)))
		default:
			findings = append(findings, okFinding(check, "%s passes on %s", title, r.work.Base))
			if check == "gates" {
				r.passedGates = append(r.passedGates, command)
			}
		}
	}
	return findings
}

func flakyFindings(result worktree.GateResult) (findings []Finding) {
	for _, retry := range result.Retries {
		if retry.IsFlaky {
			finding := newFinding("gates", Warning, retry.Gate+" failed, and passed when it was run again", "mend the flaky test")
			finding.Output = retry.Output
			findings = append(findings, finding)
		}
	}
	return findings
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
