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
	b.clearDueDelays()
	for before := -1; before != b.changes; { // one task's step can free or strand another
		before = b.changes
		b.advanceOnce()
	}
}

func (b *Board) advanceOnce() {
	for _, t := range slices.Clone(b.open) {
		switch t.Progress.Step {
		case stepInTurn:
			b.advanceTurn(t)
		case stepInReview:
			b.advanceReview(t)
		}
	}
	// A review goes before its reviewer's next task, as it frees the author too.
	for _, t := range slices.Clone(b.open) {
		if t.Progress.Step == stepReviewQueued {
			b.assignReview(t)
		}
	}
	b.markStranded()
	// Work that has begun goes first, as its branch only falls further behind.
	unavailable := map[string]*types.WaitsFor{}
	for _, prepared := range []bool{true, false} {
		for _, t := range slices.Clone(b.open) {
			if t.Progress.Step == stepQueued && (t.Branch != "") == prepared {
				b.assign(t, unavailable)
			} else if t.Progress.Step == stepPrompting {
				b.promptAgent(t)
			}
		}
	}
}

// assign gives a queued task to an agent, or says why not. busy holds, by address, why
// an earlier new task got nobody, which spares the thousand behind it the search.
func (b *Board) assign(t *store.Task, unavailable map[string]*types.WaitsFor) {
	if unmerged := b.describeUnmergedDependencies(t); unmerged != "" {
		b.setWait(t, &types.WaitsFor{Cause: types.WaitDependency, Text: "waits for " + unmerged})
		return
	}
	isNew := t.Agent == ""
	if w := unavailable[t.To]; w != nil && isNew {
		b.setWait(t, w)
		return
	}
	agents := b.eligibleAgents(t)
	if len(agents) == 0 {
		b.fail(t, "no agent with a worktree has the address "+t.To+" any more")
		return
	}
	if needsCollecting(t, agents[0]) {
		b.move(t, stepCollecting, types.TaskWaiting, "its work is fetched from the worktree that "+t.Agent+" had")
		return
	}
	free := func(m Member) bool { return m.isFree() && b.Held(m.Name) == nil && b.taskReviewedBy(m.Name) == nil }
	if at := slices.IndexFunc(agents, free); at >= 0 {
		b.startOn(t, agents[at])
		return
	}
	w := &types.WaitsFor{Cause: types.WaitAgent, Text: "waits for a free " + t.To}
	if len(agents) == 1 {
		w.Text = "waits until " + agents[0].Name + " is free"
	}
	if !slices.ContainsFunc(agents, func(m Member) bool { return !m.Away }) {
		w = offlineNodeWait(agents[0])
	}
	if isNew {
		unavailable[t.To] = w
	}
	b.setWait(t, w)
}

// needsCollecting reports a task that is to go on in another worktree than the one that
// may still have some of its work.
func needsCollecting(t *store.Task, agent Member) bool {
	p := t.Progress
	return t.Branch != "" && !p.Fresh && !p.Collected && (agent.Name != t.Agent || agent.Node != p.Node)
}

// eligibleAgents returns who may have a task, the one that has gone longest without first.
// An agent's name wins over a role's, and a task that has begun stays with its agent.
func (b *Board) eligibleAgents(t *store.Task) []Member {
	for _, name := range []string{t.Agent, t.To} {
		if m, ok := b.findMember(name); ok && canTakeTasksFor(m.AgentConfig, t.To) {
			return []Member{m}
		}
	}
	agents := slices.DeleteFunc(slices.Clone(b.team.Members()), func(m Member) bool { return !canTakeTasksFor(m.AgentConfig, t.To) })
	began := func(m Member) int64 { return cmp.Or(b.lastInWorktree[m.Name], &store.Task{}).Progress.Began }
	slices.SortStableFunc(agents, func(x, y Member) int { return cmp.Compare(began(x), began(y)) })
	return agents
}

func (b *Board) startOn(t *store.Task, agent Member) {
	p := &t.Progress
	if b.lastInWorktree[t.Agent] == t && t.Agent != agent.Name {
		delete(b.lastInWorktree, t.Agent)
	}
	b.worktreeSeq++
	p.Knows = p.Knows && b.lastInWorktree[agent.Name] == t && p.Node == agent.Node
	p.Began = b.worktreeSeq
	p.Node = agent.Node
	p.Collected = false
	t.Agent = agent.Name
	b.lastInWorktree[agent.Name] = t
	b.move(t, stepPreparing, types.TaskWorking, settingUpText)
}

const settingUpText = "its worktree is being set up"

// promptAgent tells an agent what is next. It waits for a person's turn or draft, which
// a new conversation would cut off, and for the end of a review.
func (b *Board) promptAgent(t *store.Task) {
	p := &t.Progress
	agent, isMember := b.findMember(t.Agent)
	switch {
	case !isMember || agent.Node != p.Node: // then the worktree is on another machine
		b.move(t, stepQueued, types.TaskWaiting, "")
		return
	case b.taskReviewedBy(t.Agent) != nil, !p.Knows && !agent.KeepContext && !agent.Idle:
		return
	case !p.Knows && !agent.KeepContext:
		b.team.Forget(t.Agent)
	}
	if b.sendMessage(t, t.Agent, taskPrompt(t, agent)) {
		p.Knows = true
		p.Retell = false
		p.Anew = false
		p.Next = ""
		p.Reminded = false
		b.move(t, stepInTurn, types.TaskWorking, "")
	}
}

func (b *Board) sendMessage(t *store.Task, to, text string) bool {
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

func (b *Board) advanceTurn(t *store.Task) {
	p := &t.Progress
	agent, isMember := b.findMember(t.Agent)
	m := types.Message{Status: types.StatusDone}
	hasEnded := false
	if p.Message != "" {
		m, hasEnded = b.team.Ended(p.Message)
	} else if !isMember || agent.Idle {
		hasEnded = true // a turn that a person typed
	}
	switch {
	case !hasEnded && p.Node != "" && (!isMember || agent.Node != p.Node):
		b.setWait(t, &types.WaitsFor{Cause: types.WaitNode, Text: "it waits until node " + p.Node + " says how the turn of " + t.Agent + " ended"})
		return
	case !hasEnded:
		b.setWait(t, offlineNodeWait(agent))
		return
	}
	if !p.Reminded || p.Note != "" {
		t.Summary = types.Truncate(cmp.Or(p.Note, strings.TrimSpace(m.Reply)), maxNoteBytes)
	}
	switch {
	case m.Status == types.StatusCancelled:
		p.Retell = true
		b.askPerson(t, "its message "+m.ID+" was cancelled", mergeOrRetryAdvice(t), "")
		return
	case m.Status != types.StatusDone:
		p.Retell = true // the message may not have arrived, or the conversation have ended with it
		b.fail(t, fmt.Sprintf("its message %s ended as %s: %s", m.ID, m.Status, m.Error))
		return
	case p.Word != "":
	case isQuestion(m.Reply):
		p.Word, t.Summary = reportNeedsInput, types.Truncate(strings.TrimSpace(m.Reply), maxNoteBytes)
	case !b.team.HasTools(t.Agent):
		p.Word = reportDone
	case !p.Reminded:
		p.Reminded = true
		b.sendMessage(t, t.Agent, reportReminder)
		return
	default:
		p.Word = reportNone
	}
	b.move(t, stepChecking, types.TaskChecking, "")
}

func (b *Board) markPassed(t *store.Task) {
	if b.Work.AutoMerge && !t.Progress.Manual || t.Progress.Vouched {
		b.queueMerge(t)
	} else {
		b.stopForManualMerge(t)
	}
}

// queueMerge puts a task that has passed in the merge queue.
func (b *Board) queueMerge(t *store.Task) {
	b.move(t, stepTryingMerge, types.TaskPassed, mergeQueueText)
	if slices.ContainsFunc(b.open, func(other *store.Task) bool { return other != t && other.Merging && !other.NeedsPerson }) {
		b.setWait(t, mergeQueueWait())
	}
}
