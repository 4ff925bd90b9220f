package task

import (
	"cmp"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// Advance takes every step that is due and that needs no Job.
func (b *Board) Advance() {
	b.advancedAt = b.now()
	b.clearDueDelays()
	for before := -1; before != b.changes; { // one task's step can unblock or strand another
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
		case stepLeaving:
			b.advanceLeaving(t)
		case stepAwaitingParts:
			b.advanceParts(t)
		case stepPushQueued:
			b.advancePush(t)
		}
		b.followMove(t)
		b.followDependents(t)
		if waitsForAgent(t) {
			b.handleStall(t)
		}
	}
	b.enforceDeadlines()
	// A reviewer gets a review before its next task, since the review frees the author too.
	needsNoReviewer := func(t *store.Task) bool { return t.Progress.Step != stepReviewQueued }
	for _, t := range b.byUrgency(slices.DeleteFunc(slices.Clone(b.open), needsNoReviewer)) {
		b.assignReview(t)
	}
	for _, t := range slices.Clone(b.open) {
		if t.Progress.Step == stepPrompting || t.Progress.Step == stepInTurn {
			b.handOverIfStuck(t)
		}
	}
	b.advanceMergeQueue()
	b.advanceProposals()
	b.markStranded()
	unavailable := map[string]*types.WaitsFor{}
	claims := b.runningClaims()
	for _, t := range b.byUrgency(b.open) {
		if t.Progress.Step == stepQueued {
			b.assign(t, unavailable, claims)
		}
		if t.Progress.Step == stepPrompting {
			b.promptAgent(t)
		}
	}
}

// waitsForAgent reports whether a task's step ends only when its agent or its reviewer does something.
func waitsForAgent(t *store.Task) bool {
	step := t.Progress.Step
	return step == stepPrompting || step == stepInTurn || step == stepInReview || step == stepLeaving
}

// assign gives a queued task to an agent, or records why it has to wait. unavailable has, by address, the
// wait of an earlier new task that got no agent. It saves a search for each further task of a long plan.
func (b *Board) assign(t *store.Task, unavailable map[string]*types.WaitsFor, claims *fileClaims) {
	if b.isHeldByDeadline(t) {
		b.waitForRun(t)
		return
	}
	if !b.checkDependencies(t) {
		return
	}
	isNew := t.Agent == ""
	w := claims.currentWait(t)
	if w == nil && isNew {
		w = unavailable[t.To]
	}
	if w == nil {
		w = claims.findWait(t)
	}
	claims.add(t)
	if w != nil {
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
	if at := slices.IndexFunc(agents, func(m Member) bool { return b.isAvailable(m, t) }); at >= 0 {
		b.startOn(t, agents[at])
		return
	}
	if !isNew && b.handOverIfStuck(t) {
		return
	}
	w = &types.WaitsFor{Cause: types.WaitAgent, Text: "waits for a free " + t.To}
	if len(agents) == 1 {
		w.Text = "waits until " + agents[0].Name + " is free"
	}
	if !slices.ContainsFunc(agents, func(m Member) bool { return !m.IsOffline }) {
		w = offlineNodeWait(agents[0])
	}
	if isNew {
		unavailable[t.To] = w
	}
	b.setWait(t, w)
}

// isAvailable reports whether an agent could start on a task now.
func (b *Board) isAvailable(m Member, t *store.Task) bool {
	return m.isFree() && b.TaskInWorktree(m.Name) == nil && b.taskReviewedBy(m.Name) == nil && !b.isPromisedToOther(m.Name, t)
}

// needsCollecting reports whether a task is moving to another worktree while its old one may still
// have some of its work.
func needsCollecting(t *store.Task, agent Member) bool {
	p := t.Progress
	return t.Branch != "" && !p.NeedsBranch && !p.IsWorkCollected && (agent.Name != t.Agent || agent.Node != p.Node)
}

// eligibleAgents returns the agents that may take a task. An agent's name wins over a role's, and a task
// that has started stays with its agent until it is handed over.
func (b *Board) eligibleAgents(t *store.Task) []Member {
	for _, name := range []string{t.NextAgent, t.Agent, t.To} {
		if m, ok := b.findMember(name); ok && canTakeTasksFor(m.AgentConfig, t.To) {
			return []Member{m}
		}
	}
	return b.candidatesFor(t)
}

// agentsFor returns the agents that take tasks for an address, starting with the one that has gone longest without one.
func (b *Board) agentsFor(address string) []Member {
	isIneligible := func(m Member) bool { return !canTakeTasksFor(m.AgentConfig, address) }
	agents := slices.DeleteFunc(slices.Clone(b.team.Members()), isIneligible)
	lastStart := func(m Member) int64 { return cmp.Or(b.lastInWorktree[m.Name], &store.Task{}).Progress.WorktreeSeq }
	slices.SortStableFunc(agents, func(x, y Member) int { return cmp.Compare(lastStart(x), lastStart(y)) })
	return agents
}

// startOn gives a task an agent's worktree.
func (b *Board) startOn(t *store.Task, agent Member) {
	p := &t.Progress
	if b.lastInWorktree[t.Agent] == t && t.Agent != agent.Name {
		delete(b.lastInWorktree, t.Agent)
	}
	b.worktreeSeq++
	p.AgentHasContext = p.AgentHasContext && b.lastInWorktree[agent.Name] == t && p.Node == agent.Node
	p.WorktreeSeq = b.worktreeSeq
	p.Node = agent.Node
	p.IsConfined = agent.Sandbox
	p.IsWorkCollected = false
	t.ByPR = b.goesByPR(t)
	t.Agent = agent.Name
	t.NextAgent = ""
	b.lastInWorktree[agent.Name] = t
	recordUse(t)
	b.move(t, stepPreparing, types.TaskWorking, settingUpText)
}

const settingUpText = "its worktree is being set up"

// promptAgent sends an agent the next prompt for its task. It waits while the agent is reviewing. It also waits
// until the agent is idle if it needs a new conversation, or was cut off: only then is it known what it remembers.
func (b *Board) promptAgent(t *store.Task) {
	p := &t.Progress
	agent, isMember := b.findMember(t.Agent)
	if !isMember || agent.Node != p.Node { // the agent has left, or has moved away from the prepared worktree
		b.move(t, stepQueued, types.TaskWaiting, "")
		return
	}
	if wouldRunIssue(t, agent) {
		b.refuseIssue(t)
		return
	}
	isFresh := !p.AgentHasContext && !agent.KeepContext || p.NeedsConversation
	isResuming := p.CutOff != ""
	if b.taskReviewedBy(t.Agent) != nil || (isFresh || isResuming) && !agent.IsIdle {
		return
	}
	if p.NeedsSetup {
		if agent.IsIdle {
			b.startOn(t, agent)
		}
		return
	}
	if isResuming && p.WorkSoFar == "" && !remembersTask(t, agent) && !agent.IsInterpreter {
		b.move(t, stepListingWork, types.TaskWorking, t.Detail)
		return
	}
	prompt := taskPrompt
	if isResuming {
		prompt = resumePrompt
	} else {
		p.LastPrompt = ""
	}
	if b.sendMessage(t, t.Agent, prompt(t, agent, b.Work), isFresh) {
		p.AgentHasContext = true
		p.NeedsTextResent = false
		p.WasWorkDeleted = false
		p.LastPrompt = latestPrompt(*p)
		p.NextPrompt = ""
		p.CutOff = ""
		p.WasReminded = false
		b.move(t, stepInTurn, types.TaskWorking, "")
	}
}

// sendMessage sends a message that the task then waits for, in a new conversation if isFresh. If that fails,
// it fails the task and returns false.
func (b *Board) sendMessage(t *store.Task, to, text string, isFresh bool) bool {
	m, err := b.team.Prompt(t.From, to, text, t.Thread, isFresh)
	if err != nil {
		b.fail(t, "its message was refused: "+err.Error())
		return false
	}
	t.Thread = m.Thread
	t.Progress.AwaitedMessage = m.ID
	t.Progress.NeedsConversation = false
	t.Progress.ReportedStatus = ""
	t.Progress.ReportedNote = ""
	b.team.Save(t)
	return true
}

// advanceTurn moves a task on once its agent's turn has ended.
func (b *Board) advanceTurn(t *store.Task) {
	p := &t.Progress
	agent, isMember := b.findMember(t.Agent)
	var m types.Message
	var hasEnded bool
	if p.AwaitedMessage != "" {
		m, hasEnded = b.team.EndedMessage(p.AwaitedMessage)
	} else { // a person typed the turn, so it has no message
		m.Status = types.StatusDone
		hasEnded = !isMember || agent.IsIdle
	}
	switch {
	case hasEnded && m.Status == types.StatusDone:
		b.handleTurnEnd(t, m)
	case hasEnded && m.Status == types.StatusCancelled:
		p.NeedsTextResent = true
		b.askPerson(t, "its message "+m.ID+" was cancelled", mergeOrRetryAdvice(t), "")
	case hasEnded:
		b.recoverTurn(t, m)
	case p.Node != "" && !isMember:
		text := "it waits until node " + p.Node + " says how the turn of " + t.Agent + " ended"
		b.setWait(t, &types.WaitsFor{Cause: types.WaitNode, Text: text})
	default:
		b.setWait(t, offlineNodeWait(agent))
	}
}

// handleTurnEnd works out what the agent has reported, and has its work checked.
func (b *Board) handleTurnEnd(t *store.Task, m types.Message) {
	p := &t.Progress
	resetCutOffs(t)
	reply := strings.TrimSpace(m.Reply)
	if !p.WasReminded || p.ReportedNote != "" { // the reply to a reminder is no summary
		t.Summary = types.Truncate(cmp.Or(p.ReportedNote, reply), maxNoteBytes)
	}
	switch {
	case p.ReportedStatus != "": // the agent has reported during the turn
	case isQuestion(m.Reply):
		p.ReportedStatus = reportNeedsInput
		t.Summary = types.Truncate(reply, maxNoteBytes)
	case !b.team.HasTools(t.Agent):
		p.ReportedStatus = reportDone
	case !p.WasReminded:
		p.WasReminded = true
		b.sendMessage(t, t.Agent, reportReminder, false)
		return
	case len(t.Parts) > 0: // splitting the task is its answer
		p.ReportedStatus = reportDone
	default:
		p.ReportedStatus = reportNone
	}
	b.move(t, stepRunningGates, types.TaskChecking, "")
}
