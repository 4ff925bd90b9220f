package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/config"
	"crux/internal/runner/hook/permit"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// A task's check runs after the team's gates, as the only gate of a run of its own. So the gates' verdicts stay
// the same for all tasks, the check has verdicts of its own, and it never runs on a base to see if that is red.

// minCheckTimeout is a gate's default.
const minCheckTimeout = 10 * time.Minute

// checkName names a task's check in its logs and its verdicts.
func checkName(t *store.Task) string { return "check of " + t.ID }

// checkOfChange returns the check that a task's own change must pass, or "". That of a split task is for the whole.
func checkOfChange(t *store.Task) string {
	if len(t.Parts) > 0 {
		return ""
	}
	return t.Check
}

// addCheck runs the check on a commit of the task's change that has passed the gates, and adds the result to theirs.
func (j Job) addCheck(ctx context.Context, repo *worktree.Repo, task worktree.Task, commit string, gates *worktree.GateResult) error {
	if checkOfChange(&j.task) == "" || gates.Failure != nil {
		return nil
	}
	result, err := j.runCheck(ctx, repo, task, commit)
	gates.Failure = result.Failure
	gates.Retries = append(gates.Retries, result.Retries...)
	return err
}

// runCheck gives the check as long as the slowest gate. If a gate is exclusive, so is the check, which
// is likely to be a few of the same tests.
func (j Job) runCheck(ctx context.Context, repo *worktree.Repo, task worktree.Task, commit string) (worktree.GateResult, error) {
	check := config.Gate{Name: checkName(&j.task), Run: j.task.Check, Timeout: minCheckTimeout, Retries: 1}
	for _, gate := range j.work.Gates {
		check.Timeout = max(check.Timeout, gate.Timeout)
		check.IsExclusive = check.IsExclusive || gate.IsExclusive
	}
	work := j.work
	work.Gates = []config.Gate{check}
	task.IsConfined = task.IsConfined || j.task.Progress.Options.IsCheckConfined
	return repo.RunGates(ctx, task, commit, work)
}

// checkMayRun refuses a check that its author could not run unasked. crux runs it on this machine, and asks nobody.
func (b *Board) checkMayRun(who, check string) error {
	isGate := slices.ContainsFunc(b.Work.Gates, func(gate config.Gate) bool { return strings.TrimSpace(gate.Run) == check })
	if who == types.User || isGate {
		return nil
	}
	const fix = "leave the check out, and say in the task's text how to test the work"
	author, _ := b.findMember(who)
	switch {
	case author.Node != "":
		return types.Invalidf("a check runs on the hub, where %s may run no command; %s", who, fix)
	case author.Sandbox: // the check is confined too
	case author.Permission == types.PermissionElevated || author.Permission == types.PermissionAutonomous:
	case author.Permission == types.PermissionReadonly:
		return types.Invalidf("crux runs a check unasked, and %s is readonly with no sandbox; %s", who, fix)
	case author.IsInterpreter: // it asks about nothing
	case !permit.Covers(author.Allow, check):
		allowed := cmp.Or(strings.Join(author.Allow, ", "), "none")
		return types.Invalidf("crux runs a check unasked, so %s can only give a command that its `allow` names (%s); or %s", who, allowed, fix)
	}
	return nil
}

// isCheckOfWholeDue reports whether a split task has only its check left.
func (b *Board) isCheckOfWholeDue(t *store.Task) bool {
	return t.Check != "" && b.describeUnmergedDependencies(t) == ""
}

// checkWhole runs a split task's check on the base, which has all its parts.
func (j Job) checkWhole(ctx context.Context, repo *worktree.Repo, r *Result) error {
	tip, err := repo.BaseTip(ctx, j.work.Base)
	if err == nil {
		r.gates, err = j.runCheck(ctx, repo, worktreeTask(j.task), tip)
	}
	return err
}

// handleWholeChecked ends a split task, or gives it one more part, which has to pass the check.
func (b *Board) handleWholeChecked(t *store.Task, r Result, mask func(string) string) {
	b.recordGateRuns(t, r.gates, mask)
	if r.gates.Failure == nil {
		b.finishParts(t)
		return
	}
	problem := "with all its parts merged, " + describeGateFailure(t, *r.gates.Failure, mask)
	if b.isLastAttempt(t) {
		b.fail(t, problem)
		return
	}
	t.Retries++
	planned := definitionOf(t)
	planned.ID = ""
	planned.After = nil
	planned.Issue = 0
	planned = b.withIDs([]types.PlannedTask{planned})[0]
	rest := b.newTask(planned.ID, t.From)
	rest.Run = t.Run
	b.addPart(t, rest)
	b.redefine(rest, t.From, planned)
	rest.Progress.Options.IsCheckConfined = t.Progress.Options.IsCheckConfined
	b.requeue(rest, t.From, fmt.Sprintf("crux adds: do what task %s still lacks, and do not split it again: %s", t.ID, problem))
	b.finishOwnWork(t)
}

// describeCheck tells an agent of its task's check. It returns "" for none.
func describeCheck(t *store.Task) string {
	if t.Check == "" {
		return ""
	}
	return "This task also has a check, which must pass in the project's folder: `" + t.Check + "`. "
}

// describePassedCheck is describeCheck for a reviewer.
func describePassedCheck(t *store.Task) string {
	if checkOfChange(t) == "" {
		return ""
	}
	return "\nIt has passed the task's own check: `" + t.Check + "`."
}
