package task

import (
	"cmp"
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

// harness is a fake Team with a Board. After every step it rebuilds the board from what was stored,
// as the supervisor does after a crash.
type harness struct {
	*testing.T
	*Board
	// asTeam, if set, is the Team that the board gets in place of the harness.
	asTeam      Team
	members     []Member
	nodes       map[string]Node
	messages    []*types.Message
	stored      []*store.Task
	resetAgents []string
	hasTools    bool
	notices     []string
	clock       time.Time
}

func newHarness(t *testing.T, work config.Work, plan ...types.PlannedTask) *harness {
	t.Helper()
	h := &harness{T: t, clock: time.Unix(1_800_000_000, 0)}
	for _, name := range []string{"a", "b"} {
		h.members = append(h.members, Member{AgentConfig: types.AgentConfig{Name: name, Role: "dev", Worktree: true}, IsIdle: true})
	}
	h.Board = NewBoard(nil, h, func() time.Time { return h.clock })
	h.Work = work
	if _, err := h.Add(types.User, types.Plan{Tasks: plan}); err != nil {
		t.Fatal(err)
	}
	h.advanceAndReload()
	return h
}

func newHarnessForOneAgent(t *testing.T, work config.Work, plan ...types.PlannedTask) *harness {
	for i := range plan {
		plan[i].To = "a"
	}
	return newHarness(t, work, plan...)
}

func planned(id string, after ...string) types.PlannedTask {
	return types.PlannedTask{ID: id, Text: "do " + id, To: "dev", After: after}
}

var (
	failedCheck = Result{check: &checkResult{CheckResult: worktree.CheckResult{GateResult: worktree.GateResult{Failure: &worktree.Failure{Gate: "test", Output: "boom"}}}}}
	passedCheck = Result{check: &checkResult{CheckResult: worktree.CheckResult{Change: worktree.Change{Start: "start", Head: "head"}}, source: "source", hasPassed: true}}
)

func (h *harness) Members() []Member { return h.members }

func (h *harness) CancelMessage(string) {}

func (h *harness) Restart(string) {}

func (h *harness) Prompt(from, to, text, thread string, isFresh bool) (types.Message, error) {
	if isFresh {
		h.resetAgents = append(h.resetAgents, to)
	}
	return h.Send(from, to, text, thread)
}

func (h *harness) Redact(_, text string) string {
	return strings.ReplaceAll(text, "hunter2", "[redacted]")
}

func (h *harness) HasTools(string) bool { return h.hasTools }

func (h *harness) Log(event types.Event) {
	if event.Kind == types.EventNotice {
		h.notices = append(h.notices, event.Detail)
	}
}

func (h *harness) Save(t *store.Task) {
	if !slices.Contains(h.stored, t) {
		h.stored = append(h.stored, t)
	}
}

func (h *harness) Send(from, to, text, _ string) (types.Message, error) {
	m := &types.Message{ID: fmt.Sprint(len(h.messages)), From: from, Agent: to, Text: text, Status: types.StatusQueued}
	h.messages = append(h.messages, m)
	return *m, nil
}

func (h *harness) EndedMessage(id string) (types.Message, bool) {
	m := h.messages[slices.IndexFunc(h.messages, func(m *types.Message) bool { return m.ID == id })]
	return *m, !m.Status.IsOpen()
}

func (h *harness) advanceAndReload() {
	h.Advance()
	for i, t := range h.stored {
		h.stored[i] = &store.Task{}
		public, _ := json.Marshal(t)
		progress, _ := json.Marshal(t.Progress)
		if json.Unmarshal(public, h.stored[i]) != nil || json.Unmarshal(progress, &h.stored[i].Progress) != nil {
			h.Fatal("a task does not survive the store")
		}
	}
	work := h.Work
	h.Board = NewBoard(h.stored, cmp.Or(h.asTeam, Team(h)), func() time.Time { return h.clock })
	h.Work = work
}

// finishJob ends a task's job, which must be the given step.
func (h *harness) finishJob(id, step string, result Result) {
	h.Helper()
	if t := h.byID[id]; step == stepPreparing && t.Branch == "" && result.branch == "" {
		h.finishJob(id, stepPreparing, Result{branch: "crux/" + t.Agent + "/" + id})
	}
	at := slices.IndexFunc(h.Jobs(), func(j Job) bool { return j.task.ID == id && j.task.Progress.Step == step })
	if at < 0 {
		h.Fatalf("%s has no job %s: %+v", id, step, h.byID[id])
	}
	result.job = h.Jobs()[at]
	h.Apply(result, func(text string) string { return text })
	h.advanceAndReload()
}

// reply ends the message that a task waits for, which must be for agent and contain part.
func (h *harness) reply(id, agent, part, reply string) {
	h.Helper()
	m := h.messages[slices.IndexFunc(h.messages, func(m *types.Message) bool { return m.ID == h.byID[id].Progress.AwaitedMessage })]
	if m.Agent != agent || !strings.Contains(m.Text, part) || !m.Status.IsOpen() {
		h.Fatalf("want %q for %s, got %+v", part, agent, m)
	}
	m.Status = types.StatusDone
	m.Reply = reply
	h.advanceAndReload()
}

func (h *harness) wantStatuses(want string) {
	h.Helper()
	var got []string
	for _, t := range h.List() {
		got = append(got, string(t.Status)+map[bool]string{true: "!"}[t.NeedsPerson]+map[bool]string{true: "(stranded)"}[t.Stranded])
	}
	if strings.Join(got, " ") != want {
		h.Fatalf("the tasks are %v, want %s", got, want)
	}
}

// passMergeGates takes a task in the merge queue as far as its landing.
func (h *harness) passMergeGates(id, commit string) {
	h.Helper()
	h.finishJob(id, stepTryingMerge, Result{candidate: worktree.Candidate{Commit: "unsigned"}})
	h.finishJob(id, stepSigning, Result{candidate: worktree.Candidate{Commit: commit}})
}

func (h *harness) wantReviewFolder(agent, want string) {
	h.Helper()
	if got := h.ReviewFolderTask(agent); got != want {
		h.Fatalf("%s is in the folder of %q, want %q", agent, got, want)
	}
}

func (h *harness) wantWait(id string, cause types.WaitCause, command string) {
	h.Helper()
	t := h.byID[id]
	if w := t.WaitsFor; w == nil || w.Cause != cause || w.Command != command || w.Person != t.NeedsPerson || strings.Contains(w.Text, "`crux ") {
		h.Fatalf("%s waits for %+v, want %s and %q", id, w, cause, command)
	}
}

func (h *harness) wantJobCount(want int) {
	h.Helper()
	if len(h.Jobs()) != want {
		h.Fatalf("the jobs are %+v, want %d", h.Jobs(), want)
	}
}

// finishFirstTurn takes a task through its first turn.
func (h *harness) finishFirstTurn(id string, result Result) {
	h.Helper()
	h.finishJob(id, stepPreparing, Result{})
	h.reply(id, h.byID[id].Agent, "do "+id, "done")
	h.finishJob(id, stepRunningGates, result)
}
