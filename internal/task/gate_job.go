package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// maxLeftOutTurns limits the turns in which an agent is told what its commit leaves out.
const maxLeftOutTurns = 2

// pendingCommitPrompt returns what the agent must be told about its commit before the gates run, or "".
func (j Job) pendingCommitPrompt(committed worktree.CommitResult) string {
	p := j.task.Progress
	if j.isInterpreter || p.IsMergeRequested || p.LeftOutTurns >= maxLeftOutTurns {
		return ""
	}
	leftOut := slices.Clone(p.LeftBehind)
	for _, left := range committed.LeftOut {
		if left.ShouldTellAgent {
			leftOut = append(leftOut, left.LeftOut)
		}
	}
	wasTold := func(left types.LeftOut) bool { return p.LeftOutTurns > 0 && slices.Contains(j.task.LeftOut, left) }
	return leftOutPrompt(slices.DeleteFunc(leftOut, wasTold), committed.Rejoined)
}

// checkResult is the result of checking a task's change.
type checkResult struct {
	worktree.CheckResult
	// source is the commit of the task's branch that was checked.
	source string
	// branchStart is where the work at source starts, if it was checked on top of a newer base.
	// baseConflicts has the files in which it conflicts with that.
	branchStart   string
	baseConflicts []string
	// redBase is set if the base has the Failure too.
	redBase *redBase
	// oldTests is set if the change has passed, but fails the base's tests.
	oldTests *types.OldTests
	// outOfScope has the paths that the change has passed with, though its task does not name them.
	outOfScope []string
	// conflicts has the files with conflict markers, and absoluteLinks the symlinks to absolute paths.
	conflicts     []string
	absoluteLinks []string
	// unwanted has the files that should have been left out of the commit.
	unwanted []string
	// differsFromShown is true if a person asked for the merge after seeing another diff.
	differsFromShown bool
	hasPassed        bool
}

// needsAgent reports whether the checked work goes back to the agent's worktree.
func (c *checkResult) needsAgent() bool {
	return !c.hasPassed && (c.redBase == nil || c.redBase.shouldTell)
}

// commitAndCheck commits the agent's work and, if the agent has reported done, checks it. Unless the work
// passes or has only the base to wait for, the worktree stays on the task's branch.
func (j Job) commitAndCheck(ctx context.Context, repo *worktree.Repo, ws workspace, r *Result) (err error) {
	task := worktreeTask(j.task)
	isDone := j.task.Progress.ReportedStatus == reportDone
	r.committed, err = ws.CommitWork(ctx, task, isDone, j.work)
	if err != nil || !isDone {
		return err
	}
	task.Start = r.committed.Start
	if r.committed.Head == "" {
		return fmt.Errorf("its branch %s has been deleted", task.Branch)
	}
	dropped, err := repo.DroppedInConflicts(ctx, r.committed.Change, j.task.Progress.ConflictFiles)
	r.committed.LeftOut = append(r.committed.LeftOut, dropped...)
	if err == nil && blockingPaths(r.committed.LeftOut) == nil && j.pendingCommitPrompt(r.committed) == "" {
		r.check, err = j.checkChange(ctx, repo, task, r.committed.Head)
	}
	if err == nil && r.check != nil && !r.check.needsAgent() {
		return nil
	}
	_, restoreErr := ws.CommitWork(ctx, task, false, j.work) // back onto the task's branch
	return cmp.Or(err, restoreErr)
}

// checkChange squashes the work at the commit source into one commit, and runs the hooks and the gates on that.
func (j Job) checkChange(ctx context.Context, repo *worktree.Repo, task worktree.Task, source string) (*checkResult, error) {
	described, err := repo.Describe(ctx, task, source, j.work)
	if err != nil {
		return nil, err
	}
	p := j.task.Progress
	c := &checkResult{source: source, conflicts: described.Conflicts, absoluteLinks: described.Links}
	c.Change = described.Change
	c.IsEmpty = described.IsEmpty
	c.differsFromShown = p.IsMergeRequested && p.ShownTree != "" && p.ShownTree != described.Tree
	if p.HeadCommit != "" && p.SourceCommit == "" { // it passed under an earlier release, which left no files out
		c.unwanted, err = repo.UnwantedFiles(ctx, described.Change)
	}
	hasBadFiles := len(c.conflicts)+len(c.absoluteLinks)+len(c.unwanted) > 0
	if err != nil || c.IsEmpty || c.differsFromShown || hasBadFiles {
		return c, err
	}
	if err := j.gateChange(ctx, repo, task, c); err != nil || !c.hasPassed {
		return c, err
	}
	if c.outOfScope, err = j.findOutOfScope(ctx, repo, c.Change); err != nil {
		return c, err
	}
	c.oldTests, err = j.checkOldTests(ctx, repo, c.Change)
	return c, err
}

// gateChange runs the hooks and the gates on the change that c describes, and adds the results to c.
func (j Job) gateChange(ctx context.Context, repo *worktree.Repo, task worktree.Task, c *checkResult) (err error) {
	agentMessage, err := j.agentMessage(ctx, repo, c.Change)
	if err != nil {
		return err
	}
	work := j.work
	if j.shouldRebase {
		c.branchStart = c.Start
		c.Change, c.baseConflicts, err = repo.Rebase(ctx, c.Change, work.Base)
		if err != nil || len(c.baseConflicts) > 0 {
			return err
		}
		work.Hooks = work.Hooks && c.Head != c.Start // if the base has the change by now, there is nothing to commit
	}
	c.CheckResult, err = repo.Check(ctx, task, c.Change, commitMessage(j.task, agentMessage), trailers(j.task), work)
	if err == nil && !c.IsEmpty {
		err = j.addCheck(ctx, repo, task, c.Head, &c.GateResult)
	}
	if err != nil {
		return err
	}
	c.hasPassed = c.Failure == nil && !c.IsEmpty
	c.redBase, err = j.blameBase(ctx, repo, task, c.Failure, c.source, c.Start)
	if c.redBase != nil {
		c.redBase.source = c.source
	}
	return err
}
