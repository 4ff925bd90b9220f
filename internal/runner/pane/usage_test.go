package pane

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crux/internal/pluginloader"
	"crux/internal/runner"
	"crux/internal/runner/rules"
	"crux/pkg/types"
	"crux/plugins"
)

// lateAgent is a runner of Claude Code, whose transcript is written when the test says.
type lateAgent struct {
	*Runner
	machine *rules.FullScreenMachine
	// obs is the next observation, always of an empty prompt.
	obs  rules.Observation
	t    *testing.T
	home string
	// unwritten holds each session's transcript until write is called.
	unwritten map[string]string
	// booked is the tokens by thread, as the store books them, and totals is the same by session.
	booked, totals map[string]int64
	// asked counts the calls of TurnSince. The second has the transcript written.
	asked int
}

func newLateAgent(t *testing.T) *lateAgent {
	machine := newFullScreen(types.AgentConfig{StartTimeout: time.Minute})
	a := &lateAgent{
		Runner: &Runner{agent: machine.Agent}, machine: machine, t: t, home: t.TempDir(),
		obs:       rules.Observation{Wall: time.Now(), Seen: types.Observation{State: types.StateReady, Idle: true}},
		unwritten: map[string]string{}, booked: map[string]int64{}, totals: map[string]int64{},
	}
	plugin, err := pluginloader.Load("claude", nil)
	must(t, err)
	plugin.Recorded = lateRecord{plugin.Recorded, a}
	a.spec.Plugin = plugin
	a.spec.Agent.Env = map[string]string{"CLAUDE_CONFIG_DIR": a.home}
	a.agent.Session = "first"
	a.send = func(events ...runner.Event) {
		for _, event := range events {
			used := event.(runner.UsageTotal)
			more := max(used.Models["m"].Total()-a.totals[used.Session], 0)
			a.totals[used.Session] += more
			a.booked[used.Thread] += more
		}
	}
	a.after(time.Second)
	return a
}

type lateRecord struct {
	plugins.Recorded
	agent *lateAgent
}

func (r lateRecord) TurnSince(session string, since time.Time, getenv func(string) string) (plugins.Outcome, bool) {
	r.agent.asked++
	if r.agent.asked == 2 {
		r.agent.write()
	}
	return r.Recorded.TurnSince(session, since, getenv)
}

func (a *lateAgent) write() {
	must(a.t, os.MkdirAll(filepath.Join(a.home, "projects", "p"), 0o700))
	for session, text := range a.unwritten {
		must(a.t, os.WriteFile(filepath.Join(a.home, "projects", "p", session+".jsonl"), []byte(text), 0o600))
	}
}

// after takes a step that much later.
func (a *lateAgent) after(delay time.Duration, signals ...rules.Signal) {
	a.obs.Now += delay
	a.obs.Wall = a.obs.Wall.Add(delay)
	a.obs.Stamp = a.machine.Step(a.obs, signals...).Stamp
	a.reportUsage()
}

// answer delivers a message, and has the model answer it.
func (a *lateAgent) answer(thread string, tokens int) {
	a.agent.Accept(runner.Job{Message: types.Message{ID: thread, Thread: thread, Text: "hi"}})
	a.after(10 * time.Millisecond)
	a.machine.HandleSignal(rules.Signal{Signal: plugins.Signal{Kind: plugins.TurnStarted, Prompt: "hi"}})
	a.unwritten[a.agent.Session] += fmt.Sprintf(`{"type": "user", "timestamp": %[1]q, "message": {"content": "hi"}}
{"type": "assistant", "timestamp": %[1]q, "message": {"id": %[2]q, "model": "m", "stop_reason": "end_turn", "usage": {"output_tokens": %[3]d}}}
`, a.obs.Wall.Format(time.RFC3339Nano), thread, tokens)
}

// end has the agent's hook report the end of the turn.
func (a *lateAgent) end() {
	ended := plugins.Signal{Kind: plugins.TurnEnded, Outcome: plugins.Outcome{Ending: types.EndAnswered}}
	a.after(0, rules.Signal{Signal: ended, Time: a.obs.Wall})
}

func (a *lateAgent) expectBooked(want ...int64) {
	a.t.Helper()
	for i, tokens := range want {
		if a.booked[fmt.Sprint("m", i+1)] != tokens {
			a.t.Fatalf("booked %v, want %v", a.booked, want)
		}
	}
}

func TestTokensWrittenLateGoToTheirOwnThread(t *testing.T) {
	a := newLateAgent(t)
	a.answer("m1", 1)
	a.end()
	a.answer("m2", 20)
	a.write()
	a.end()
	a.expectBooked(1, 20)

	a.answer("m3", 300)
	a.end()
	a.agent.Session = "second"
	a.answer("m4", 4000)
	a.write()
	a.after(rules.LateWriteDelay)
	a.expectBooked(1, 20, 300, 4000)
	if a.asked > 0 {
		t.Error("with no budget, it waited for the transcript")
	}
}

func TestUnderABudgetATurnEndsOnceItsTokensAreBooked(t *testing.T) {
	a := newLateAgent(t)
	a.spec.HasBudget = true
	a.answer("m1", 7)
	a.end()
	a.expectBooked(7)
}
