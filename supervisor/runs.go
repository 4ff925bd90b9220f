package supervisor

import (
	"cmp"
	"context"
	"time"

	"crux/internal/api"
	"crux/internal/runner"
)

// runDenials holds the --deny-after of each thread whose task has one, as of a value of tasks.changes.
type runDenials struct {
	byThread map[string]time.Duration
	changes  int64
}

// applyDenyAfter tells each runner the --deny-after of the turn that it runs or is about to get. It goes by
// the turn's thread, so it covers reviews and what an agent asks a teammate. No launch depends on the setting.
func (t *tasks) applyDenyAfter() {
	if t.denials.changes != t.changes {
		t.denials = runDenials{byThread: map[string]time.Duration{}, changes: t.changes}
		for task := range t.board.All() {
			if task.Run != nil && task.Run.DenyAfter > 0 {
				t.denials.byThread[task.Thread] = task.Run.DenyAfter
			}
		}
	}
	for _, a := range t.s.agents {
		if a.isStopping || a.runDenyAfter == 0 && len(t.denials.byThread) == 0 {
			continue
		}
		var wanted time.Duration
		if job := t.s.router.Backlog(a.spec.Agent.Name).Job; job != nil {
			wanted = t.denials.byThread[job.Message.Thread]
		}
		if wanted != a.runDenyAfter {
			a.runDenyAfter = wanted
			a.runner.Update(a.currentSpec())
			t.s.version++
		}
	}
}

// denyAfter returns how long a request of the agent may wait now: the shorter of its own limit and its run's.
func (a *agent) denyAfter() time.Duration {
	own := a.spec.Agent.DenyAfter
	if own > 0 && a.runDenyAfter > 0 {
		return min(own, a.runDenyAfter)
	}
	return cmp.Or(own, a.runDenyAfter)
}

// currentSpec returns the agent's spec for the turn that it is in.
func (a *agent) currentSpec() runner.Spec {
	spec := a.spec
	spec.Agent.DenyAfter = a.denyAfter()
	return spec
}

// IsQueued implements task.Team.
func (t *tasks) IsQueued(id string) bool { return t.s.router.IsQueued(id) }

func (s *supervisor) endRun(_ context.Context, ids []string) (api.None, error) {
	return api.None{}, s.commit(func() error {
		s.tasks.board.MarkRunSeen(ids)
		return nil
	})
}
