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

// play is a Team whose board is made anew from what was stored before every step,
// as after a crash.
type play struct {
	*testing.T
	*Board
	members  []Member
	messages []*types.Message
	stored   []*store.Task
	forgot   []string
	tools    bool
	notices  []string
	clock    time.Time
}

func newPlay(t *testing.T, work config.Work, plan ...types.PlannedTask) *play {
	t.Helper()
	p := &play{T: t, clock: time.Unix(1_800_000_000, 0)}
	for _, name := range []string{"a", "b"} {
		p.members = append(p.members, Member{AgentConfig: types.AgentConfig{Name: name, Role: "dev", Worktree: true}, Idle: true})
	}
	p.Board = NewBoard(nil, p, func() time.Time { return p.clock })
	p.Work = work
	if _, err := p.Add(types.User, types.Plan{Tasks: plan}); err != nil {
		t.Fatal(err)
	}
	p.settle()
	return p
}

func (p *play) Members() []Member    { return p.members }
func (p *play) Cancel(string)        {}
func (p *play) Forget(agent string)  { p.forgot = append(p.forgot, agent) }
func (p *play) HasTools(string) bool { return p.tools }

func (p *play) Log(event types.Event) {
	if event.Kind == types.EventNotice {
		p.notices = append(p.notices, event.Detail)
	}
}

func (p *play) Keep(t *store.Task) {
	if !slices.Contains(p.stored, t) {
		p.stored = append(p.stored, t)
	}
}

func (p *play) Send(from, to, text, _ string) (types.Message, error) {
	m := &types.Message{ID: fmt.Sprint(len(p.messages)), From: from, Agent: to, Text: text, Status: types.StatusQueued}
	p.messages = append(p.messages, m)
	return *m, nil
}

func (p *play) Ended(id string) (types.Message, bool) {
	m := p.messages[slices.IndexFunc(p.messages, func(m *types.Message) bool { return m.ID == id })]
	return *m, !m.Status.Open()
}

func (p *play) settle() {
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

// did ends a task's job, which must be the given step.
func (p *play) did(id, step string, result Result) {
	p.Helper()
	if t := p.byID[id]; step == preparing && t.Branch == "" && result.branch == "" {
		p.did(id, preparing, Result{branch: "crux/" + t.Agent + "/" + id})
	}
	at := slices.IndexFunc(p.Jobs(), func(j Job) bool { return j.task.ID == id && j.task.Progress.Step == step })
	if at < 0 {
		p.Fatalf("%s has no job %s: %+v", id, step, p.byID[id])
	}
	result.job = p.Jobs()[at]
	p.Apply(result, func(text string) string { return text })
	p.settle()
}

// answers ends the message that a task waits for, which must be an agent's and hold a part.
func (p *play) answers(id, agent, part, reply string) {
	p.Helper()
	m := p.messages[slices.IndexFunc(p.messages, func(m *types.Message) bool { return m.ID == p.byID[id].Progress.Message })]
	if m.Agent != agent || !strings.Contains(m.Text, part) || !m.Status.Open() {
		p.Fatalf("want %q for %s, got %+v", part, agent, m)
	}
	m.Status, m.Reply = types.StatusDone, reply
	p.settle()
}

func (p *play) are(want string) {
	p.Helper()
	var got []string
	for _, t := range p.List() {
		got = append(got, string(t.Status)+map[bool]string{true: "!"}[t.NeedsPerson]+map[bool]string{true: "(stranded)"}[t.Stranded])
	}
	if strings.Join(got, " ") != want {
		p.Fatalf("the tasks are %v, want %s", got, want)
	}
}

func planned(id string, after ...string) types.PlannedTask {
	return types.PlannedTask{ID: id, Text: "do " + id, To: "dev", After: after}
}

var (
	red   = Result{check: &check{Checked: worktree.Checked{Failure: &worktree.Failure{Gate: "test", Output: "boom"}}}}
	green = Result{check: &check{Checked: worktree.Checked{Change: worktree.Change{Start: "start", Head: "head"}}, source: "source", passed: true}}
)

// proposed takes a task in the merge queue as far as its landing.
func (p *play) proposed(id, commit string) {
	p.Helper()
	p.did(id, trying, Result{candidate: worktree.Candidate{Commit: "unsigned"}})
	p.did(id, signing, Result{candidate: worktree.Candidate{Commit: commit}})
}

func TestAFailureStopsOnlyItsDependents(t *testing.T) {
	p := newPlay(t, config.Work{AutoMerge: true, Retries: 1}, planned("z", "y"), planned("y", "x"), planned("x"), planned("w"))
	p.did("x", preparing, Result{})
	p.answers("x", "a", "do x", "done")
	p.did("x", checking, red)
	p.answers("x", "a", "boom", "mended")
	p.did("x", checking, red)
	p.are("waiting(stranded) waiting(stranded) failed working")
	if _, err := p.Add(types.User, types.Plan{Tasks: []types.PlannedTask{planned("x", "z")}}); err == nil {
		t.Fatal("a cycle through earlier tasks was taken")
	}

	if _, err := p.Add(types.User, types.Plan{Tasks: []types.PlannedTask{planned("X")}}); err == nil {
		t.Fatal("an id that differs only in case was taken")
	}
	if err := p.Retry(p.byID["x"], types.User, ""); err != nil {
		t.Fatal(err)
	}
	p.settle()
	p.are("waiting waiting working working")
	p.did("x", preparing, Result{})
	p.answers("x", "a", "It had failed", "done")
	p.did("x", checking, green)
	p.proposed("x", "old")
	p.did("x", landing, Result{err: worktree.ErrMoved})
	p.proposed("x", "new")
	p.did("x", landing, Result{})
	p.are("waiting working merged working")
	if p.byID["x"].Commit != "new" || !slices.Equal(p.forgot, []string{"a"}) {
		t.Fatalf("merged %s, with new conversations for %v", p.byID["x"].Commit, p.forgot)
	}
}

func TestAQuestionFreesItsAgentAndComesBackToIt(t *testing.T) {
	p := newPlay(t, config.Work{}, planned("x"), planned("y"), planned("z"))
	p.did("x", preparing, Result{})
	p.answers("x", "a", "do x", "Which colour?")
	p.did("x", checking, green)
	p.are("needs_input! working working")
	if err := p.Retry(p.byID["x"], types.User, "Blue."); err != nil {
		t.Fatal(err)
	}
	p.did("z", preparing, Result{})
	p.answers("z", "a", "do z", "done")
	p.did("z", checking, green)
	p.are("working working passed!")
	p.did("x", preparing, Result{})
	p.answers("x", "a", "do x\ncrux adds: work on this has begun, and is in your folder. The latest on it:\nBlue.", "done")
}

func TestAnAgentWithToolsHasToReport(t *testing.T) {
	p := newPlay(t, config.Work{Review: "dev", Rounds: 2}, planned("x"))
	p.tools = true
	p.did("x", preparing, Result{})
	p.answers("x", "a", "do x", "I looked around.")
	p.answers("x", "a", "without a report", "Well.")
	p.did("x", checking, green)
	p.are("needs_input!")

	for _, want := range []string{"working", "needs_input!"} {
		if _, err := p.Report("a", types.Message{}, types.TaskReport{Word: wordDone}); err != nil {
			t.Fatal(err)
		}
		p.settle()
		if want != "working" {
			p.answers("x", "a", "rename it", "renamed")
		}
		p.did("x", checking, green)
		p.did("x", checkingOut, Result{diff: "+line"})
		if _, err := p.Report("a", types.Message{}, types.TaskReport{Word: wordPass}); err == nil {
			t.Fatal("the author passed its own work")
		}
		p.answers("x", "b", "+line", "rename it\n**changes**")
		p.are(want)
		if want == "working" {
			p.did("x", preparing, Result{})
		}
	}
}

// underReview brings x and y as far as their review by the role critic, which has these members.
func underReview(t *testing.T, critics ...string) *play {
	p := newPlay(t, config.Work{Review: "critic", Rounds: 3}, planned("x"), planned("y"))
	for _, name := range critics {
		p.members = append(p.members, Member{AgentConfig: types.AgentConfig{Name: name, Role: "critic"}, Idle: true})
	}
	for i, id := range []string{"x", "y"} {
		p.did(id, preparing, Result{})
		p.answers(id, p.members[i].Name, "do "+id, "done")
		p.did(id, checking, green)
	}
	p.forgot = nil
	return p
}

func (p *play) reviewsInFolder(agent, want string) {
	p.Helper()
	if got := p.InReviewFolder(agent); got != want {
		p.Fatalf("%s is in the folder of %q, want %q", agent, got, want)
	}
}

func TestAReviewerHasOneReviewAtATimeEachAfresh(t *testing.T) {
	p := underReview(t, "c")
	if len(p.Jobs()) != 1 || !p.AwaitsReviewer("c") {
		t.Fatalf("one reviewer has the jobs %+v", p.Jobs())
	}
	p.members[2].Idle = false // a person has begun to type
	p.did("x", checkingOut, Result{})
	p.reviewsInFolder("c", "")
	p.members[2].Idle = true
	p.settle()
	p.did("x", checkingOut, Result{dir: "/review"})
	p.reviewsInFolder("c", "x")
	p.answers("x", "c", "checked out in /review", "changes: rename it")
	p.reviewsInFolder("c", "")

	p.did("y", checkingOut, Result{})
	p.did("x", preparing, Result{})
	p.answers("x", "a", "rename it", "done")
	p.did("x", checking, green)
	p.answers("y", "c", "do y", "pass")
	p.did("x", checkingOut, Result{})
	p.answers("x", "c", "rename it", "pass")
	p.are("passed! passed!")
	if !slices.Equal(p.forgot, []string{"c", "c", "c"}) {
		t.Fatalf("new conversations for %v", p.forgot)
	}
}

func TestAReviewerWhoseWordsBelieItsPassIsAskedOnce(t *testing.T) {
	p := underReview(t, "c", "d")
	for id, second := range map[string]string{"x": "pass", "y": "Do not merge this."} {
		p.did(id, checkingOut, Result{})
		reviewer := p.byID[id].Reviewer
		first := "pass\nIt fixes the bug where tests fail."
		if id == "y" {
			p.byID[id].Progress.Word = wordPass
			first = "Without this the parser is broken."
		}
		p.answers(id, reviewer, "do "+id, first)
		p.byID[id].Progress.Word = wordPass
		p.answers(id, reviewer, "only the word pass", second)
	}
	p.are("passed! needs_input!")
}

func TestAReviewLeavesAParkedReviewer(t *testing.T) {
	p := underReview(t, "c", "d")
	p.did("x", checkingOut, Result{})
	p.did("y", checkingOut, Result{})
	p.members[2].Held, p.members[2].Parked = true, true
	p.settle()
	p.reviewsInFolder("c", "x")
	p.answers("y", "d", "do y", "pass")
	p.did("x", checkingOut, Result{})
	p.answers("x", "d", "do x", "pass")
	if rounds := p.byID["x"].Rounds; rounds != 1 {
		t.Fatalf("%d reviews are counted", rounds)
	}
}

func TestAReviewerWhoLeadsKeepsItsConversation(t *testing.T) {
	p := underReview(t, "c")
	p.byID["y"].From = "c"
	p.did("x", checkingOut, Result{dir: "/review"})
	p.reviewsInFolder("c", "")
	p.answers("x", "c", "checked out in /review", "pass")
	if len(p.forgot) > 0 {
		t.Fatalf("new conversations for %v", p.forgot)
	}
}

func TestTwoAuthorsReviewEachOther(t *testing.T) {
	p := newPlay(t, config.Work{Review: "dev", Rounds: 3}, planned("x"), planned("y"))
	p.did("x", preparing, Result{})
	p.did("y", preparing, Result{})
	p.answers("x", "a", "do x", "done")
	p.did("x", checking, green)
	if len(p.Jobs()) > 0 {
		t.Fatal("b is to review in the middle of its own task")
	}
	p.answers("y", "b", "do y", "done")
	p.did("y", checking, green)
	p.did("x", checkingOut, Result{})
	p.did("y", checkingOut, Result{})
	p.answers("x", "b", "do x", "changes: rename it")
	p.answers("y", "a", "do y", "pass")
	// The review has cost a the conversation of its own task.
	p.did("x", preparing, Result{})
	p.answers("x", "a", "do x\ncrux adds: work on this has begun", "done")
}
