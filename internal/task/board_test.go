package task

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func (p *harness) Members() []Member    { return p.members }
func (p *harness) Cancel(string)        {}
func (p *harness) Forget(agent string)  { p.resetAgents = append(p.resetAgents, agent) }
func (p *harness) HasTools(string) bool { return p.hasTools }

func (p *harness) Log(event types.Event) {
	if event.Kind == types.EventNotice {
		p.notices = append(p.notices, event.Detail)
	}
}

func (p *harness) Keep(t *store.Task) {
	if !slices.Contains(p.stored, t) {
		p.stored = append(p.stored, t)
	}
}

func (p *harness) Send(from, to, text, _ string) (types.Message, error) {
	m := &types.Message{ID: fmt.Sprint(len(p.messages)), From: from, Agent: to, Text: text, Status: types.StatusQueued}
	p.messages = append(p.messages, m)
	return *m, nil
}

func (p *harness) Ended(id string) (types.Message, bool) {
	m := p.messages[slices.IndexFunc(p.messages, func(m *types.Message) bool { return m.ID == id })]
	return *m, !m.Status.Open()
}

func (p *harness) advanceAndReload() {
	p.Advance()
	for i, t := range p.stored {
		p.stored[i] = &store.Task{}
		public, _ := json.Marshal(t)
		progress, _ := json.Marshal(t.Progress)
		if json.Unmarshal(public, p.stored[i]) != nil || json.Unmarshal(progress, &p.stored[i].Progress) != nil {
			p.Fatal("a task does not survive the store")
		}
	}
	work := p.Work
	p.Board = NewBoard(p.stored, p, func() time.Time { return p.clock })
	p.Work = work
}

// finishJob ends a task's job, which must be the given step.
func (p *harness) finishJob(id, step string, result Result) {
	p.Helper()
	if t := p.byID[id]; step == stepPreparing && t.Branch == "" && result.branch == "" {
		p.finishJob(id, stepPreparing, Result{branch: "crux/" + t.Agent + "/" + id})
	}
	at := slices.IndexFunc(p.Jobs(), func(j Job) bool { return j.task.ID == id && j.task.Progress.Step == step })
	if at < 0 {
		p.Fatalf("%s has no job %s: %+v", id, step, p.byID[id])
	}
	result.job = p.Jobs()[at]
	p.Apply(result, func(text string) string { return text })
	p.advanceAndReload()
}

// reply ends the message that a task waits for, which must be an agent's and hold a part.
func (p *harness) reply(id, agent, part, reply string) {
	p.Helper()
	m := p.messages[slices.IndexFunc(p.messages, func(m *types.Message) bool { return m.ID == p.byID[id].Progress.Message })]
	if m.Agent != agent || !strings.Contains(m.Text, part) || !m.Status.Open() {
		p.Fatalf("want %q for %s, got %+v", part, agent, m)
	}
	m.Status, m.Reply = types.StatusDone, reply
	p.advanceAndReload()
}

func (p *harness) wantStatuses(want string) {
	p.Helper()
	var got []string
	for _, t := range p.List() {
		got = append(got, string(t.Status)+map[bool]string{true: "!"}[t.NeedsPerson]+map[bool]string{true: "(stranded)"}[t.Stranded])
	}
	if strings.Join(got, " ") != want {
		p.Fatalf("the tasks are %v, want %s", got, want)
	}
}

// passMergeGates takes a task in the merge queue as far as its landing.
func (p *harness) passMergeGates(id, commit string) {
	p.Helper()
	p.finishJob(id, stepTryingMerge, Result{candidate: worktree.Candidate{Commit: "unsigned"}})
	p.finishJob(id, stepSigning, Result{candidate: worktree.Candidate{Commit: commit}})
}

func TestAFailureStopsOnlyItsDependents(t *testing.T) {
	p := newHarness(t, config.Work{AutoMerge: true, Retries: 1}, planned("z", "y"), planned("y", "x"), planned("x"), planned("w"))
	p.finishJob("x", stepPreparing, Result{})
	p.reply("x", "a", "do x", "done")
	p.finishJob("x", stepChecking, failedCheck)
	p.reply("x", "a", "boom", "mended")
	p.finishJob("x", stepChecking, failedCheck)
	p.wantStatuses("waiting(stranded) waiting(stranded) failed working")
	if _, err := p.Add(types.User, types.Plan{Tasks: []types.PlannedTask{planned("x", "z")}}); err == nil {
		t.Fatal("a cycle through earlier tasks was taken")
	}

	if _, err := p.Add(types.User, types.Plan{Tasks: []types.PlannedTask{planned("X")}}); err == nil {
		t.Fatal("an id that differs only in case was taken")
	}
	if err := p.Retry(p.byID["x"], types.User, ""); err != nil {
		t.Fatal(err)
	}
	p.advanceAndReload()
	p.wantStatuses("waiting waiting working working")
	p.finishJob("x", stepPreparing, Result{})
	p.reply("x", "a", "It had failed", "done")
	p.finishJob("x", stepChecking, passedCheck)
	p.passMergeGates("x", "old")
	p.finishJob("x", stepLanding, Result{err: worktree.ErrMoved})
	p.passMergeGates("x", "new")
	p.finishJob("x", stepLanding, Result{})
	p.wantStatuses("waiting working merged working")
	if p.byID["x"].Commit != "new" || !slices.Equal(p.resetAgents, []string{"a"}) {
		t.Fatalf("merged %s, with new conversations for %v", p.byID["x"].Commit, p.resetAgents)
	}
}

func TestAQuestionFreesItsAgentAndComesBackToIt(t *testing.T) {
	p := newHarness(t, config.Work{}, planned("x"), planned("y"), planned("z"))
	p.finishJob("x", stepPreparing, Result{})
	p.reply("x", "a", "do x", "Which colour?")
	p.finishJob("x", stepChecking, passedCheck)
	p.wantStatuses("needs_input! working working")
	if err := p.Retry(p.byID["x"], types.User, "Blue."); err != nil {
		t.Fatal(err)
	}
	p.finishJob("z", stepPreparing, Result{})
	p.reply("z", "a", "do z", "done")
	p.finishJob("z", stepChecking, passedCheck)
	p.wantStatuses("working working passed!")
	p.finishJob("x", stepPreparing, Result{})
	p.reply("x", "a", "do x\ncrux adds: work on this has begun, and is in your folder. The latest on it:\nBlue.", "done")
}

func TestAnAgentWithToolsHasToReport(t *testing.T) {
	p := newHarness(t, config.Work{Review: "dev", Rounds: 2}, planned("x"))
	p.hasTools = true
	p.finishJob("x", stepPreparing, Result{})
	p.reply("x", "a", "do x", "I looked around.")
	p.reply("x", "a", "without a report", "Well.")
	p.finishJob("x", stepChecking, passedCheck)
	p.wantStatuses("needs_input!")

	for _, want := range []string{"working", "needs_input!"} {
		if _, err := p.Report("a", types.Message{}, types.TaskReport{Word: reportDone}); err != nil {
			t.Fatal(err)
		}
		p.advanceAndReload()
		if want != "working" {
			p.reply("x", "a", "rename it", "renamed")
		}
		p.finishJob("x", stepChecking, passedCheck)
		p.finishJob("x", stepCheckingOut, Result{diff: "+line"})
		if _, err := p.Report("a", types.Message{}, types.TaskReport{Word: reportPass}); err == nil {
			t.Fatal("the author passed its own work")
		}
		p.reply("x", "b", "+line", "rename it\n**changes**")
		p.wantStatuses(want)
		if want == "working" {
			p.finishJob("x", stepPreparing, Result{})
		}
	}
}

func (p *harness) wantReviewFolder(agent, want string) {
	p.Helper()
	if got := p.InReviewFolder(agent); got != want {
		p.Fatalf("%s is in the folder of %q, want %q", agent, got, want)
	}
}
