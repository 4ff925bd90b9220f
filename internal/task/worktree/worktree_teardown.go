package worktree

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/pkg/types"
)

// Each use of a worktree ends with a teardown: what its agent has started is ended, the teardown command
// runs, and what the setup command has started is ended. A use is recorded before it starts anything,
// so that its teardown is still owed after a crash.

// use is all that a teardown needs, which `crux down` runs without a team file. It is stored in the
// project's state and not in the worktree's notes, which a confined gate can write.
type use struct {
	Task string `json:"Task"`
	// Agent is "" in the pool.
	Agent      string        `json:"Agent"`
	Port       int           `json:"Port"`
	Command    string        `json:"Command"`
	Timeout    time.Duration `json:"Timeout"`
	IsConfined bool          `json:"Confined"`
	Writable   []string      `json:"Writable"`
}

func usesDir(proj project.Project) string { return proj.State("teardowns") }

func (w *worktree) useFile() string { return filepath.Join(usesDir(w.repo.project), w.name) }

// owedUse returns the worktree's use that has had no teardown yet.
func (w *worktree) owedUse() (u use, isOwed bool) {
	err := fileutil.ReadJSON(w.useFile(), &u)
	return u, err == nil
}

// beginUse records that a task is about to use the worktree.
func (w *worktree) beginUse(task Task, work config.Work) error {
	u := use{Task: task.ID, Command: work.Teardown, Timeout: work.SetupTimeout, IsConfined: task.IsConfined, Writable: work.Writable}
	if !isInPool(w.name) {
		u.Agent = task.Agent
	} else if work.Setup == "" && work.Teardown == "" {
		return nil
	}
	var err error
	if u.Port, err = w.repo.project.ClaimPorts(w.name); err != nil {
		return err
	}
	if err := os.MkdirAll(usesDir(w.repo.project), 0o700); err != nil {
		return err
	}
	return fileutil.WriteJSON(w.useFile(), u)
}

// switchUse ends the last use of an agent's worktree, and begins one by task.
func (w *worktree) switchUse(ctx context.Context, task Task, work config.Work) error {
	last, isOwed := w.owedUse()
	w.tearDown(ctx, task.ID)
	// What the agent has started outside any task is not this task's to end.
	if baseline, ok := w.repo.project.Baseline(task.Agent); ok && (!isOwed || last.Task != task.ID) {
		if err := w.repo.project.SaveBaseline(task.Agent, baseline.Root, baseline.Mark); err != nil {
			return err
		}
	}
	return w.beginUse(task, work)
}

// tearDown ends the worktree's last use, if that is still owed. What the agent has started stays if it
// goes on with the same task, next. A failure is reported, and holds up no work. A cancelled task
// needs its teardown too, so only the command's own timeout stops it.
func (w *worktree) tearDown(ctx context.Context, next string) {
	u, isOwed := w.owedUse()
	if !isOwed {
		return
	}
	var err error
	if baseline, ok := w.repo.project.Baseline(u.Agent); ok && u.Task != next {
		err = baseline.TerminateAdded()
	}
	err = errors.Join(
		err,
		w.runTeardown(context.WithoutCancel(ctx), u),
		proc.Terminate(proc.Family{Mark: w.setupMark()}),
		os.Remove(w.useFile()),
	)
	if err != nil {
		w.repo.reportTeardown(TeardownFailure{Task: u.Task, Agent: u.Agent, Dir: w.git.Dir, Err: err})
	}
}

// runTeardown runs a use's teardown command.
func (w *worktree) runTeardown(ctx context.Context, u use) error {
	if u.Command == "" {
		return nil
	}
	port, err := w.repo.project.ClaimPorts(w.name)
	if err != nil || port != u.Port { // in a copy of a project, the use was the original's
		return err
	}
	box := w.sandbox
	defer func() { w.sandbox = box }()
	w.sandbox = nil
	if err := w.confine(Task{IsConfined: u.IsConfined}, config.Work{Writable: u.Writable}); err != nil {
		return err
	}
	var failure *Failure
	run := func() {
		failure, err = w.runGate(ctx, u.Task, config.Gate{Name: types.TeardownName, Run: u.Command, Timeout: u.Timeout})
	}
	var recordErr error
	if isInPool(w.name) {
		run()
	} else {
		recordErr = w.leaveOutChangesOf(ctx, run)
	}
	if failure != nil {
		return fmt.Errorf("%s%s", failure.Output, failure.RefusalNote())
	}
	return errors.Join(err, recordErr)
}

// leaveOutChangesOf calls run, and keeps what that changes in the files out of the agent's commits.
func (w *worktree) leaveOutChangesOf(ctx context.Context, run func()) error {
	before, err := w.takeSnapshot(ctx, "HEAD")
	run()
	if err != nil {
		return nil // git refuses the files, so no commit takes them as they are
	}
	after, err := w.takeSnapshot(ctx, "HEAD")
	if err != nil {
		return err
	}
	changes, err := w.git.DiffTrees(ctx, before.tree, after.tree)
	if err != nil {
		return err
	}
	for path, earlier := range w.SetupChanges {
		change, isChanged := changes[path]
		if !isChanged {
			change = earlier
		} else if change.Old == earlier.New {
			change.Old = earlier.Old
		}
		changes[path] = change
	}
	w.SetupChanges = changes
	owner := w.Branch
	if owner == "" || w.IsReleased {
		owner = noTask
	}
	w.recordExcluded(before.excluded, owner)
	w.recordExcluded(after.excluded, "")
	return w.saveNotes()
}

// TeardownFailure is a teardown that did not go well.
type TeardownFailure struct {
	// Agent is "" in the pool, and Task for a check of the base.
	Task, Agent, Dir string
	Err              error
}

// String describes the failure on one line, with the end of the command's output.
func (f TeardownFailure) String() string {
	const maxLines = 3
	lines := strings.Split(f.Err.Error(), "\n")
	cause := types.Truncate(strings.Join(lines[max(len(lines)-maxLines, 0):], " "), 500)
	text := "worktrees.teardown failed in " + f.Dir + ", so something may still be running: " + cause
	if f.Task == "" {
		return text
	}
	return "task " + f.Task + ": " + text
}

func (r *Repo) reportTeardown(failure TeardownFailure) {
	if r.OnTeardownFailure == nil {
		log.Print(failure)
		return
	}
	r.OnTeardownFailure(failure)
}

// TearDown ends a task's use of its agent's worktree. It does nothing if that has been done, or if
// another task has begun there. With no task ID, it ends any task's use.
func (r *Repo) TearDown(ctx context.Context, task Task) error {
	return r.tearDownIn(ctx, worktreeName(task.Agent), task.ID)
}

// TearDownPool runs the teardowns that a crash has left owed in the pool.
func (r *Repo) TearDownPool(ctx context.Context) (err error) {
	for _, name := range owedTeardowns(r.project) {
		if isInPool(name) {
			err = errors.Join(err, r.tearDownIn(ctx, name, ""))
		}
	}
	return err
}

// TearDownAll runs every teardown that is owed, side by side. It is for a team that stops.
func (r *Repo) TearDownAll(ctx context.Context) error {
	names := owedTeardowns(r.project)
	errs := make([]error, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() { errs[i] = r.tearDownIn(ctx, name, "") })
	}
	group.Wait()
	return errors.Join(errs...)
}

// TearDownProject is TearDownAll for a team or a node that has no Repo open. No job may be running.
func TearDownProject(ctx context.Context, proj project.Project) error {
	if len(owedTeardowns(proj)) == 0 {
		return nil
	}
	repo, _, err := OpenMirror(ctx, proj)
	if err != nil {
		repo, err = Open(ctx, proj)
	}
	if err := errors.Join(err, KillOrphans(proj)); err != nil {
		return err
	}
	return repo.TearDownAll(ctx)
}

// owedTeardowns lists the worktrees that are in use, or whose last use has had no teardown.
func owedTeardowns(proj project.Project) (names []string) {
	entries, _ := os.ReadDir(usesDir(proj)) // none before the first task
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") { // fileutil.Replace's temporary file
			names = append(names, entry.Name())
		}
	}
	return names
}

// tearDownIn locks a worktree and ends its use, unless that is another task's than the one named.
func (r *Repo) tearDownIn(ctx context.Context, name, task string) error {
	unlock, err := r.lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	w, isIntact := r.load(name)
	u, isOwed := w.owedUse()
	// A worktree that is gone gets its teardown when it is made again.
	if isIntact && isOwed && (task == "" || task == u.Task) {
		w.tearDown(ctx, "")
	}
	return nil
}
