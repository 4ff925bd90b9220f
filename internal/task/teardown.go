package task

import (
	"context"
	"errors"
	"slices"

	"crux/internal/cluster/transport"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// A task stores each worktree that it has used, until that has had its teardown. A teardown is no step
// of the task, which may have ended or moved to another agent by then.

// Teardown is the job that ends a task's use of an agent's worktree.
type Teardown struct {
	store.WorktreeUse
	task string
}

// recordUse notes that a task has just taken its agent's worktree.
func recordUse(t *store.Task) {
	p := &t.Progress
	isSameWorktree := func(use store.WorktreeUse) bool { return use.Agent == t.Agent && use.Node == p.Node }
	p.Uses = slices.DeleteFunc(slices.Clone(p.Uses), isSameWorktree)
	p.Uses = append(p.Uses, store.WorktreeUse{Agent: t.Agent, Node: p.Node, Seq: p.WorktreeSeq})
	p.NeedsSetup = false
}

// Teardowns returns the teardowns that are due.
func (b *Board) Teardowns() (due []Teardown) {
	for _, t := range b.tasks {
		for _, use := range t.Progress.Uses {
			if b.isTeardownDue(t, use) {
				due = append(due, Teardown{use, t.ID})
			}
		}
	}
	return due
}

// isTeardownDue is false for a task that waits for an answer, since the person may want to see what it has running.
func (b *Board) isTeardownDue(t *store.Task, use store.WorktreeUse) bool {
	p := t.Progress
	agent, _ := b.findMember(use.Agent)
	switch {
	case use.Seq == p.WorktreeSeq && b.lastInWorktree[use.Agent] != t: // the next task's setup has torn it down
		return true
	case agent.IsWorking && agent.Node == use.Node: // a cancelled turn may still start something
		return false
	}
	hasPassed := t.Status == types.TaskPassed || t.Status == types.TaskProposed
	return use.Seq != p.WorktreeSeq || p.IsWorkCollected || t.Status.HasEnded() || hasPassed || t.AwaitsParts
}

// Resource is as for a Job. A teardown shares it with the jobs in the same worktree.
func (d Teardown) Resource() string { return "agent " + d.Agent }

// Reason says why the agent must get no message meanwhile.
func (d Teardown) Reason() string { return "its worktree is being cleaned up after task " + d.task }

// Do runs the teardown. peer is that of its Node, if any. It returns false if it must be tried again.
// A teardown command that fails is reported where it runs, and is no error.
func (d Teardown) Do(ctx context.Context, repo *worktree.Repo, peer Peer) (isDone bool, err error) {
	task := worktree.Task{ID: d.task, Agent: d.Agent}
	switch {
	case d.Node == "":
		err = repo.TearDown(ctx, task)
	case peer != nil:
		link, offline := peer.Link()
		if offline != nil {
			return false, nil
		}
		_, err = transport.TearDown.Do(ctx, link, nodeStep(task, "", ""))
	}
	if errors.Is(err, transport.ErrDown) || err != nil && ctx.Err() != nil {
		return false, nil
	}
	return true, err
}

// HandleTornDown records that a teardown is no longer owed. problem is why it could not run, or "".
func (b *Board) HandleTornDown(d Teardown, problem string) {
	t := b.byID[d.task]
	t.Progress.Uses = slices.DeleteFunc(slices.Clone(t.Progress.Uses), func(use store.WorktreeUse) bool { return use == d.WorktreeUse })
	t.Progress.NeedsSetup = t.Progress.NeedsSetup || d.Seq == t.Progress.WorktreeSeq
	b.team.Save(t)
	if problem != "" {
		b.logNotice(t, "task "+t.ID+": the worktree of "+d.Agent+" could not be cleaned up: "+problem)
	}
}

// RequireSetup has the worktrees of open tasks set up again before their agents' next turns. wasStopped
// says whether the agents on a node, or on this machine for "", were stopped with all that they had running.
func (b *Board) RequireSetup(wasStopped func(node string) bool) {
	for _, t := range b.open {
		if b.TaskInWorktree(t.Agent) == t && t.Progress.Step != stepPreparing && wasStopped(t.Progress.Node) {
			t.Progress.NeedsSetup = true
			b.team.Save(t)
		}
	}
}
