package supervisor

import (
	"strings"
	"testing"

	"crux/internal/api"
	"crux/internal/runner"
)

func TestWhatAWaitSaysIsNeeded(t *testing.T) {
	const file = `agents: {a: {plugin: fake, role: dev}, b: {plugin: claude, role: dev, deny_after: 1m}}`
	exited := runner.Status{State: "exited", Obstacle: "the agent has exited", NeedsPerson: true}
	for _, c := range []struct {
		name string
		a, b runner.Status
		// to lists the addresses of m1, m2 and so on. The wait is for id, or with "" for the team.
		to, id string
		// want is how the need begins.
		want       string
		isOptional bool
	}{
		{name: "a busy agent", a: busy, b: blocked, to: "a", id: "m1"},
		{name: "a dialog", a: blocked, b: busy, to: "a", id: "m1", want: "a needs a person: asks (r1): rm -r build"},
		{name: "a dialog that will be denied", a: busy, b: blocked, to: "b", id: "m1", want: "b asks (r1)", isOptional: true},
		{name: "a role with one member that works", a: blocked, b: busy, to: "dev", id: "m1"},
		{name: "a role with none", a: exited, b: exited, to: "dev", id: "m1", want: "a needs a person"},
		{name: "a role with one that will be denied", a: exited, b: blocked, to: "dev", id: "m1", want: "b asks", isOptional: true},
		{name: "a team in which some work goes on", a: blocked, b: busy, to: "a b"},
		{name: "a team whose only work is stuck", a: blocked, b: ready, to: "a", want: "a needs a person"},
	} {
		t.Run(c.name, func(t *testing.T) {
			withTeam(t, file, func(tm *testTeam) {
				tm.emit("a", c.a)
				tm.emit("b", c.b)
				for to := range strings.FieldsSeq(c.to) {
					tm.send(to)
				}
				got, isFinished := tm.waitResult(c.id)
				isRight := strings.HasPrefix(got.Needed, c.want) && (got.Needed == "") == (c.want == "") && got.Optional == c.isOptional
				if isFinished || !isRight {
					tm.Errorf("got %q (optional: %t, finished: %t), want %q", got.Needed, got.Optional, isFinished, c.want)
				}
			})
		})
	}
}

func TestAWaitForAMessageIgnoresTheOthers(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		tm.emit("a", ready)
		tm.send("a")
		tm.send("a")
		tm.answer("a", "m1")
		for id, want := range map[string]bool{"m1": true, "m2": false, "": false} {
			if _, isFinished := tm.waitResult(id); isFinished != want {
				tm.Errorf("the wait for %q has finished: %t", id, isFinished)
			}
		}
	})
}

func (tm *testTeam) waitResult(id string) (result api.WaitResult, isFinished bool) {
	tm.must(tm.s.inLoop(func() error {
		result, isFinished = tm.s.waitResult(api.WaitRequest{ID: id}, id)
		return nil
	}))
	return result, isFinished
}
