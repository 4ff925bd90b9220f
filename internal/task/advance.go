package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// Advance takes every step that waits for an agent or a message, if it is due.
func (b *Board) Advance() {
	b.wakeDue()
	for before := -1; before != b.changes; { // one task's step can free or strand another
		before = b.changes
		b.advanceEach()
	}
}

func (b *Board) advanceEach() {
	for _, t := range slices.Clone(b.open) {
		switch t.Progress.Step {
		case inTurn:
			b.awaitTurn(t)
		case inReview:
			b.awaitReview(t)
		}
	}
	// A review goes before its reviewer's next task, as it frees the author too.
	for _, t := range slices.Clone(b.open) {
		if t.Progress.Step == reviewQueued {
			b.assignReview(t)
		}
	}
	b.markStranded()
	// Work that has begun goes first, as its branch only falls further behind.
	busy := map[string]*types.WaitsFor{}
	for _, begun := range []bool{true, false} {
		for _, t := range slices.Clone(b.open) {
			if t.Progress.Step == queued && (t.Branch != "") == begun {
				b.assign(t, busy)
			} else if t.Progress.Step == briefing {
				b.brief(t)
			}
		}
	}
}

// assign gives a queued task to an agent, or says why not. busy holds, by address, why
// an earlier new task got nobody, which spares the thousand behind it the search.
func (b *Board) assign(t *store.Task, busy map[string]*types.WaitsFor) {
	if unmerged := b.unmerged(t); unmerged != "" {
		b.wait(t, &types.WaitsFor{Cause: types.WaitDependency, Text: "waits for " + unmerged})
		return
	}
	isNew := t.Agent == ""
	if w := busy[t.To]; w != nil && isNew {
		b.wait(t, w)
		return
	}
	takers := b.takers(t)
	if len(takers) == 0 {
		b.fail(t, "no agent with a worktree has the address "+t.To+" any more")
		return
	}
	if mustCollect(t, takers[0]) {
		b.move(t, collecting, types.TaskWaiting, "its work is fetched from the worktree that "+t.Agent+" had")
		return
	}
	free := func(m Member) bool { return m.free() && b.Held(m.Name) == nil && b.reviewBy(m.Name) == nil }
	if at := slices.IndexFunc(takers, free); at >= 0 {
		b.begin(t, takers[at])
		return
	}
	w := &types.WaitsFor{Cause: types.WaitAgent, Text: "waits for a free " + t.To}
	if len(takers) == 1 {
		w.Text = "waits until " + takers[0].Name + " is free"
	}
	if !slices.ContainsFunc(takers, func(m Member) bool { return !m.Away }) {
		w = forNode(takers[0])
	}
	if isNew {
		busy[t.To] = w
	}
	b.wait(t, w)
}

// mustCollect reports a task that is to go on in another worktree than the one that
// may still have some of its work.
func mustCollect(t *store.Task, taker Member) bool {
	p := t.Progress
	return t.Branch != "" && !p.Fresh && !p.Collected && (taker.Name != t.Agent || taker.Node != p.Node)
}

// takers returns who may have a task, the one that has gone longest without first.
// An agent's name wins over a role's, and a task that has begun stays with its agent.
func (b *Board) takers(t *store.Task) []Member {
	for _, name := range []string{t.Agent, t.To} {
		if m, ok := b.member(name); ok && takes(m.AgentConfig, t.To) {
			return []Member{m}
		}
	}
	takers := slices.DeleteFunc(slices.Clone(b.team.Members()), func(m Member) bool { return !takes(m.AgentConfig, t.To) })
	began := func(m Member) int64 { return cmp.Or(b.latest[m.Name], &store.Task{}).Progress.Began }
	slices.SortStableFunc(takers, func(x, y Member) int { return cmp.Compare(began(x), began(y)) })
	return takers
}

func (b *Board) begin(t *store.Task, taker Member) {
	p := &t.Progress
	if b.latest[t.Agent] == t && t.Agent != taker.Name {
		delete(b.latest, t.Agent)
	}
	b.began++
	p.Knows = p.Knows && b.latest[taker.Name] == t && p.Node == taker.Node
	p.Began = b.began
	p.Node = taker.Node
	p.Collected = false
	t.Agent = taker.Name
	b.latest[taker.Name] = t
	b.move(t, preparing, types.TaskWorking, settingUp)
}

const settingUp = "its worktree is being set up"

// brief tells an agent what is next. It waits for a person's turn or draft, which
// a new conversation would cut off, and for the end of a review.
func (b *Board) brief(t *store.Task) {
	p := &t.Progress
	agent, isMember := b.member(t.Agent)
	switch {
	case !isMember || agent.Node != p.Node: // then the worktree is on another machine
		b.move(t, queued, types.TaskWaiting, "")
		return
	case b.reviewBy(t.Agent) != nil, !p.Knows && !agent.KeepContext && !agent.Idle:
		return
	case !p.Knows && !agent.KeepContext:
		b.team.Forget(t.Agent)
	}
	if b.send(t, t.Agent, briefFor(t, agent)) {
		p.Knows = true
		p.Retell = false
		p.Anew = false
		p.Next = ""
		p.Reminded = false
		b.move(t, inTurn, types.TaskWorking, "")
	}
}

func (b *Board) send(t *store.Task, to, text string) bool {
	m, err := b.team.Send(t.From, to, text, t.Thread)
	if err != nil {
		b.fail(t, "its message was refused: "+err.Error())
		return false
	}
	t.Thread = m.Thread
	t.Progress.Message = m.ID
	t.Progress.Word = ""
	t.Progress.Note = ""
	b.team.Keep(t)
	return true
}

func (b *Board) awaitTurn(t *store.Task) {
	p := &t.Progress
	agent, isMember := b.member(t.Agent)
	m := types.Message{Status: types.StatusDone}
	ended := false
	if p.Message != "" {
		m, ended = b.team.Ended(p.Message)
	} else if !isMember || agent.Idle {
		ended = true // a turn that a person typed
	}
	switch {
	case !ended && p.Node != "" && (!isMember || agent.Node != p.Node):
		b.wait(t, &types.WaitsFor{Cause: types.WaitNode, Text: "it waits until node " + p.Node + " says how the turn of " + t.Agent + " ended"})
		return
	case !ended:
		b.wait(t, forNode(agent))
		return
	}
	if !p.Reminded || p.Note != "" {
		t.Summary = types.Truncate(cmp.Or(p.Note, strings.TrimSpace(m.Reply)), maxNote)
	}
	switch {
	case m.Status == types.StatusCancelled:
		p.Retell = true
		b.askPerson(t, "its message "+m.ID+" was cancelled", goOn(t), "")
		return
	case m.Status != types.StatusDone:
		p.Retell = true // the message may not have arrived, or the conversation have ended with it
		b.fail(t, fmt.Sprintf("its message %s ended as %s: %s", m.ID, m.Status, m.Error))
		return
	case p.Word != "":
	case isQuestion(m.Reply):
		p.Word, t.Summary = wordNeedsInput, types.Truncate(strings.TrimSpace(m.Reply), maxNote)
	case !b.team.HasTools(t.Agent):
		p.Word = wordDone
	case !p.Reminded:
		p.Reminded = true
		b.send(t, t.Agent, reminder)
		return
	default:
		p.Word = wordNone
	}
	b.move(t, checking, types.TaskChecking, "")
}

func (b *Board) pass(t *store.Task) {
	if b.Work.AutoMerge && !t.Progress.Manual || t.Progress.Vouched {
		b.enqueue(t)
	} else {
		b.awaitMerge(t)
	}
}

// enqueue puts a task that has passed in the merge queue.
func (b *Board) enqueue(t *store.Task) {
	b.move(t, trying, types.TaskPassed, queueText)
	if slices.ContainsFunc(b.open, func(other *store.Task) bool { return other != t && other.Merging && !other.NeedsPerson }) {
		b.wait(t, inQueue())
	}
}
