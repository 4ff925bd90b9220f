package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crux/internal/config"
)

// BeginMode says what Begin does to a task's branch before the agent gets it.
type BeginMode int

const (
	// KeepBranch leaves the branch as it is.
	KeepBranch BeginMode = iota
	// ResetBranch starts the branch from the base. Any commits that it had are saved on another
	// branch.
	ResetBranch
	// UpdateBranch applies the task's change onto the current base.
	UpdateBranch
)

// BeginResult is the state of a task's branch after Begin.
type BeginResult struct {
	// Start is the commit from which the task's change now starts. Before is the branch's commit
	// before any update.
	Start  string `json:"Start"`
	Before string `json:"Before"`
	// Conflicts lists the files in which the change conflicts with the base. WithMarkers lists
	// those of them that contain conflict markers.
	Conflicts   []string `json:"Conflicts"`
	WithMarkers []string `json:"Marked"`
	// MovedFiles lists what had to be moved out of the worktree since the last Begin.
	MovedFiles []MovedFiles `json:"Aside"`
}

// SetupError means that the setup command has failed for a task that has no changes yet. The rest of
// Begin has been done.
type SetupError struct {
	Failure
	dir string
}

func (e *SetupError) Error() string {
	return fmt.Sprintf("worktrees.setup failed in %s%s:\n%s", e.dir, e.RefusalNote(), e.Output)
}

// Begin ends the last use of an agent's worktree, saves any work in it, checks out a task's branch there,
// and runs the setup command. The error may be a *SetupError.
func (r *Repo) Begin(ctx context.Context, task Task, mode BeginMode, work config.Work) (BeginResult, error) {
	w, err := r.acquire(ctx, worktreeName(task.Agent), work.Base)
	if err != nil {
		return BeginResult{}, err
	}
	defer w.unlock()
	if err := w.checkBranchFree(ctx, task.Branch); err != nil {
		return BeginResult{}, err
	}
	if err := w.switchUse(ctx, task, work); err != nil {
		return BeginResult{}, err
	}
	isResuming := func() bool { return w.Branch == task.Branch && !w.IsReleased }
	if err := w.saveWork(ctx, work.Base); err != nil {
		_, isRefused := errors.AsType[RefusedError](err)
		if isRefused && isResuming() && mode != ResetBranch {
			return BeginResult{Start: task.Start}, nil // the agent is told of the refusal, and can fix its files
		}
		if err := w.startOverWithSnapshot(ctx, err, work.Base); err != nil {
			return BeginResult{}, fmt.Errorf("save the work in %s: %w", w.git.Dir, err)
		}
	}
	if isResuming() {
		task.Start = w.TaskStart
	}
	change, result, err := w.startingChange(ctx, task, mode, work.Base)
	if err != nil {
		return result, err
	}
	w.TaskStart = change.Start
	w.Stashes = r.stashes()
	if err := w.switchTo(ctx, task.Branch, change.Head); err != nil {
		return result, err
	}
	failure, err := w.runSetup(ctx, task, work)
	if err != nil {
		return result, err
	}
	// If the task has made changes, they may be what breaks the setup. Only the agent can fix that,
	// so the task goes ahead.
	if failure != nil && change.Start == change.Head {
		return result, &SetupError{Failure: *failure, dir: w.git.Dir}
	}
	result.MovedFiles = w.MovedFiles
	w.MovedFiles = nil
	return result, w.saveNotes()
}

// startingChange returns the change from which the agent continues, according to mode.
func (w *worktree) startingChange(ctx context.Context, task Task, mode BeginMode, base string) (Change, BeginResult, error) {
	tip, err := w.repo.baseTip(ctx, base)
	if err != nil {
		return Change{}, BeginResult{}, err
	}
	head, err := w.repo.Tip(ctx, task.Branch)
	if err != nil {
		return Change{}, BeginResult{}, err
	}
	if head == "" {
		return Change{tip, tip}, BeginResult{Start: tip}, nil
	}
	if mode == ResetBranch {
		return Change{tip, tip}, BeginResult{Start: tip}, w.repo.saveOnBranch(ctx, w.name, head, task.Branch)
	}
	change, err := w.repo.findChange(ctx, task.Start, head, base)
	if err != nil {
		return Change{}, BeginResult{}, err
	}
	var conflicts []string
	if mode == UpdateBranch && change.Start != tip {
		if change, conflicts, err = w.updateOntoBase(ctx, change, tip, base); err != nil {
			return Change{}, BeginResult{}, err
		}
	}
	marked, err := w.repo.filesWithMarkers(ctx, change)
	conflicts = slices.Compact(slices.Sorted(slices.Values(append(conflicts, marked...))))
	return change, BeginResult{Start: change.Start, Before: head, Conflicts: conflicts, WithMarkers: marked}, err
}

// updateOntoBase commits a change on top of the base's tip, including any conflict markers. It
// leaves no merge in progress, because the agent could abort that, and the change's Start would
// then be wrong.
func (w *worktree) updateOntoBase(ctx context.Context, change Change, tip, base string) (Change, []string, error) {
	applied, err := w.repo.Apply(ctx, change, tip)
	if err != nil {
		return change, nil, err
	}
	hasStart, err := w.git.Contains(ctx, tip, change.Start)
	if err != nil {
		return change, nil, err
	}
	message := w.cruxMessage("Merge " + BranchOf(base))
	parents := []string{change.Head, tip}
	if !hasStart { // the branch contains commits that the user has removed from the base
		agentMessage, err := w.repo.AgentCommitMessage(ctx, change, base, "")
		if err != nil {
			return change, nil, err
		}
		message = cmp.Or(agentMessage, w.cruxMessage("Move onto "+BranchOf(base)))
		parents = []string{tip}
	}
	head, err := w.git.CommitTree(ctx, applied.Tree, message, parents...)
	return Change{tip, head}, applied.Conflicts, err
}

// runSetup copies the configured files into an agent's worktree and runs the setup command. It
// records what the command changed, so that this stays out of the task's commit.
func (w *worktree) runSetup(ctx context.Context, task Task, work config.Work) (*Failure, error) {
	if err := w.copyProjectFiles(ctx, work.Copy); err != nil || work.Setup == "" {
		return nil, err
	}
	if err := w.syncSubmodules(ctx); err != nil {
		return nil, err
	}
	before, err := w.git.Output(ctx, "rev-parse", "HEAD^{tree}")
	if err != nil {
		return nil, err
	}
	if err := w.setUndo(before); err != nil {
		return nil, err
	}
	if err := w.confine(task, work); err != nil {
		return nil, err
	}
	var failure *Failure
	run := func() { failure, err = w.runSetupCommand(ctx, task.ID, work) }
	startTree, _ := w.git.Resolve(ctx, w.TaskStart+"^{tree}")
	isUnchanged := startTree == before
	if task.IsConfined && isUnchanged && strings.Contains(work.Setup, "submodule") {
		// A confined setup command cannot register them in the repository's config. It reports any failure itself.
		_ = w.git.Run(ctx, "submodule", "init")
	}
	if isUnchanged || task.IsConfined { // the task has brought no hooks, or cannot install them
		run()
	} else if restoreErr := w.repo.withHooksRestored(ctx, run); restoreErr != nil {
		err = restoreErr
	}
	if err != nil {
		return nil, errors.Join(err, w.undo(context.WithoutCancel(ctx)))
	}
	after, err := w.takeSnapshot(ctx, before)
	if err != nil {
		return nil, err
	}
	if w.SetupChanges, err = w.git.DiffTrees(ctx, before, after.tree); err != nil {
		return nil, err
	}
	w.recordExcluded(after.excluded, "")
	return failure, w.setUndo("")
}
