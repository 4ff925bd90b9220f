package pane

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crux/internal/pluginloader"
	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// lateAgent is a runner of Claude Code, whose transcript is written when the test says.
type lateAgent struct {
	*Runner
	t    *testing.T
	home string
	// unwritten is by session. booked is the tokens by thread, as the store books them.
	unwritten      map[string]string
	booked, totals map[string]int64
	// asked counts the looks for a turn's end, the second of which has the transcript written.
	asked int
}

func newLateAgent(t *testing.T) *lateAgent {
	a := &lateAgent{Runner: &Runner{}, t: t, home: t.TempDir(), unwritten: map[string]string{}, booked: map[string]int64{}, totals: map[string]int64{}}
	plugin, err := pluginloader.Load("claude", nil)
	must(t, err)
	plugin.Recorded = lateRecord{plugin.Recorded, a}
	a.spec.Plugin = plugin
	a.config.Env = map[string]string{"CLAUDE_CONFIG_DIR": a.home}
	a.spec.Agent = a.config
	a.Session = "first"
	a.beginStep(time.Second, time.Now())
	a.send = func(events ...runner.Event) {
		for _, event := range events {
			used := event.(runner.Used)
			more := max(used.Models["m"].Total()-a.totals[used.Session], 0)
			a.totals[used.Session] += more
			a.booked[used.Thread] += more
		}
	}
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

func (a *lateAgent) after(span time.Duration) {
	a.beginStep(a.now+span, a.wall.Add(span))
	a.reportUsage()
}

// answer begins a turn, in which the model answers.
func (a *lateAgent) answer(thread string, tokens int) {
	a.after(10 * time.Millisecond)
	a.job = &runner.Job{Message: types.Message{ID: thread, Thread: thread}}
	a.Turn = &turn{ID: thread, Phase: phaseRunning, BeganAt: a.wall}
	a.unwritten[a.Session] += fmt.Sprintf(`{"type": "user", "timestamp": %[1]q, "message": {"content": "hi"}}
{"type": "assistant", "timestamp": %[1]q, "message": {"id": %[2]q, "model": "m", "stop_reason": "end_turn", "usage": {"output_tokens": %[3]d}}}
`, a.wall.Format(time.RFC3339Nano), thread, tokens)
}

func (a *lateAgent) end() {
	a.Turn.HookOutcome = &plugins.Outcome{Ending: types.EndAnswered}
	a.endTurn(*a.Turn.HookOutcome, a.wall)
	a.reportUsage()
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
	a.Session = "second"
	a.answer("m4", 4000)
	a.write()
	a.after(LateWriteDelay)
	a.expectBooked(1, 20, 300, 4000)
	if a.asked > 0 {
		t.Error("with no budget, it waited for the transcript")
	}
}

func TestUnderABudgetATurnEndsOnceItsTokensAreBooked(t *testing.T) {
	a := newLateAgent(t)
	a.spec.Budgeted = true
	a.answer("m1", 7)
	a.end()
	a.expectBooked(7)
}
