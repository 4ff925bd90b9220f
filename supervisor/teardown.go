package supervisor

import (
	"context"
	"log"
	"slices"
	"time"

	"crux/internal"
	"crux/internal/redact"
	"crux/internal/runner/pane"
	"crux/internal/task"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// teardownRetryDelay keeps a teardown from being tried again at once while its node's link is breaking.
const teardownRetryDelay = time.Second

// teardowns is the state of the teardowns that belong to no task's job.
type teardowns struct {
	// due is what the board had due before the last commit.
	due []task.Teardown
	// hasPoolBegun is set once the teardowns that a crash has left in the pool have been started.
	hasPoolBegun bool
	// hasFinalBegun and hasFinalEnded are for the teardown of all worktrees, as the team stops.
	hasFinalBegun, hasFinalEnded bool
}

// requireSetupIfStopped tells the board which worktrees have lost what their setup had started.
// It must run before any agent is launched.
func (t *tasks) requireSetupIfStopped() {
	if !t.board.HasOpen() {
		return
	}
	hasAgents := pane.HasRunningAgents(t.s.host.Project)
	t.board.RequireSetup(func(node string) bool { return !t.s.isResumed || node == "" && !hasAgents })
}

// teardownReason says why an agent must get no message until its worktree is torn down, or returns "".
func (t *tasks) teardownReason(agent types.AgentConfig) string {
	at := slices.IndexFunc(t.teardowns.due, func(d task.Teardown) bool { return d.Agent == agent.Name && d.Node == agent.Node })
	if at < 0 {
		return ""
	}
	return t.teardowns.due[at].Reason()
}

// startTeardowns starts the teardowns that are due, after a commit.
func (t *tasks) startTeardowns() {
	if t.s.isStopping {
		return
	}
	if repo := t.repo.Load(); repo != nil && !t.teardowns.hasPoolBegun {
		t.teardowns.hasPoolBegun = true
		t.jobs.Go(func() { logError(repo.TearDownPool(context.Background())) })
	}
	for _, d := range t.teardowns.due {
		if _, isRunning := t.running[d.Resource()]; !isRunning && t.isReachable(d.Node) {
			t.startTeardown(d)
		}
	}
}

func (t *tasks) isReachable(node string) bool {
	peer := t.peer(node)
	if peer == nil {
		return true
	}
	_, err := peer.Link()
	return err == nil
}

func (t *tasks) startTeardown(d task.Teardown) {
	t.running[d.Resource()] = runningJob{cancel: func() {}} // only the team's stop ends the wait for it
	ctx := t.s.changesCtx
	peer := t.peer(d.Node)
	ended := step{stage: func() { delete(t.running, d.Resource()) }}
	t.jobs.Go(func() {
		isDone := true
		repo, err := t.openRepo(ctx)
		if err == nil {
			isDone, err = d.Do(ctx, repo, peer)
		}
		if !isDone {
			internal.Sleep(ctx, teardownRetryDelay)
			t.s.post(ended)
			return
		}
		var problem string
		if err != nil {
			problem = err.Error()
		}
		t.s.post(step{retry: true, stage: func() { t.board.HandleTornDown(d, redact.Text(problem, t.s.environ)) }}, ended)
	})
}

// tearDownAllIfStopped tears down every worktree once the agents of a stopping team have ended. The loop
// goes on until then, so that a failure is still stored and told.
func (t *tasks) tearDownAllIfStopped() {
	if !t.s.isStopping || len(t.s.agents) > 0 || t.teardowns.hasFinalBegun {
		return
	}
	t.teardowns.hasFinalBegun = true
	repo := t.repo.Load()
	if repo == nil {
		t.teardowns.hasFinalEnded = true
		return
	}
	for _, job := range t.running {
		job.cancel()
	}
	t.jobs.Go(func() {
		logError(repo.TearDownAll(context.Background()))
		t.s.post(step{stage: func() { t.teardowns.hasFinalEnded = true }})
	})
}

// notifyTeardownFailure runs outside the loop.
func (t *tasks) notifyTeardownFailure(failure worktree.TeardownFailure) {
	t.s.post(step{retry: true, stage: func() { t.s.notify(types.CauseOther, failure.Agent, t.Redact(failure.Agent, failure.String())) }})
}

func logError(err error) {
	if err != nil {
		log.Print(err)
	}
}
