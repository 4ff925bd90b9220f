package dash

import (
	"testing"
	"testing/synctest"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

func TestKeyDoesNothingJustAfterItsTargetChanged(t *testing.T) {
	asks := func(id, summary string) func(testDash) {
		return func(b testDash) { b.approvals = []api.Approval{request(id, "a", summary)} }
	}
	answered := func(b testDash) { b.approvals = nil }
	is := func(agent api.Agent) func(testDash) {
		agent.Name = "a"
		return func(b testDash) { b.team.Agents[0] = agent }
	}
	for name, c := range map[string]struct {
		view, key string
		changes   []func(testDash)
	}{
		"the next request":             {"1", "a", []func(testDash){asks("1", "ls"), asks("2", "rm")}},
		"the next request, in a queue": {"3", "d", []func(testDash){asks("1", "ls"), asks("2", "rm")}},
		"a request after a gap":        {"3", "a", []func(testDash){asks("1", "ls"), answered, asks("2", "rm")}},
		"a request in other words":     {"1", "a", []func(testDash){asks("1", "ls"), asks("1", "ls; rm")}},
		"the next turn":                {"1", "i", []func(testDash){is(api.Agent{Message: "m1"}), is(api.Agent{Message: "m2"})}},
		"somebody else's pause":        {"1", "p", []func(testDash){is(api.Agent{Paused: true})}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newTestDash(t, api.Agent{Name: "a"})
				b.keys(c.view)
				for _, change := range c.changes {
					time.Sleep(time.Minute)
					b.update(func() { change(b) })
				}
				time.Sleep(600 * time.Millisecond)
				b.makesNoCall(c.key, "only just")
				time.Sleep(reactionTime)
				b.makesCall(c.key)
			})
		})
	}
}

func TestOwnMoveToAnotherRequestNeedsNoWait(t *testing.T) {
	b := newTestDash(t, api.Agent{Name: "a"}, api.Agent{Name: "b"})
	b.update(func() { b.approvals = []api.Approval{request("1", "a", "ls"), request("2", "b", "rm")} })
	b.makesCall("a")
	b.makesCall("ja")
}

func TestResumeAsksBeforeItCancels(t *testing.T) {
	for _, key := range []string{"u", "p"} {
		b := newTestDash(t, api.Agent{Name: "a", Paused: true, Message: "m1", Interrupted: "m1"})
		b.makesNoCall(key, "cancels m1")
		b.makesCall("y")
	}
}

func TestDialogAboutATaskThatChangedDoesNothing(t *testing.T) {
	for open, finish := range map[string]string{"m": "y", "c": "y", "rblue": "\r"} {
		b := newTestDash(t, api.Agent{Name: "a"})
		show := func(status types.TaskStatus, detail string) {
			b.update(func() {
				b.tasksView.setTasks(api.TaskList{Tasks: []task{{ID: "t1", Status: status, Detail: detail, NeedsPerson: true, Branch: "x"}}})
			})
		}
		show(types.TaskPassed, "")
		b.keys("4" + open)
		show(types.TaskNeedsInput, "Drop the table?")
		b.makesNoCall(finish, "t1 has changed")
		if finish == "\r" {
			b.shows("blue")
			b.makesCall("\r")
		}
	}
}
