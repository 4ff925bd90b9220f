// Package report decides in which section of `crux report` each task, agent and node belongs.
// It does no I/O. Start at Build.
package report

import (
	"cmp"
	"slices"
	"time"

	"crux/internal/api"
	"crux/internal/store"
	"crux/internal/task"
	"crux/internal/waits"
	"crux/pkg/types"
)

// Input is what a report is built from.
type Input struct {
	// Since is the start of the period, or zero for no limit.
	Since     time.Time
	IsRunning bool
	Tasks     []types.Task
	// Stored has the same tasks as they are in the store, for their risks' details and their earlier passes.
	Stored    []store.Task
	Agents    []api.Agent
	Approvals []api.Approval
	// Nodes has all nodes of a running team. With the team down, it has those whose agents may still run.
	Nodes []api.Node
	// Remedies are the events of the period that store.Remedies returns.
	Remedies []types.Event
	// TotalUsage covers all time, and PeriodUsage the time after Since.
	TotalUsage, PeriodUsage api.Usage
}

// Report is what `crux report --json` prints. No section is null.
type Report struct {
	// Since is null if there is no limit. Earlier counts the tasks that ended before it, which are left out.
	Since     *time.Time `json:"since"`
	Earlier   int        `json:"earlier"`
	IsRunning bool       `json:"running"`

	Merged    []Task `json:"merged"`
	Failed    []Task `json:"failed"`
	Cancelled []Task `json:"cancelled"`
	Reverted  []Task `json:"reverted"`
	// Waiting has the tasks that a person must act on, and Open the others that have not ended. A task
	// whose agent needs a person is open, since Approvals or Held lists that agent.
	Waiting   []Task         `json:"waiting"`
	Open      []Task         `json:"open"`
	Approvals []api.Approval `json:"approvals"`
	Held      []HeldAgent    `json:"held"`
	// Nodes has the offline nodes for which something waits.
	Nodes []api.Node `json:"nodes"`
	// Proposed has the tasks that wait only for their pull requests.
	Proposed []Task `json:"proposed"`
	// Risky repeats the tasks that have risks, unless their work is dropped. The gravest are first, as in each section.
	Risky []Task `json:"risky"`

	// Remedies is what crux has done by itself in the period.
	Remedies []Remedies `json:"remedies"`
	// Total is all that the team has used in the period, also outside tasks.
	Total    api.Spending `json:"total"`
	Unpriced []string     `json:"unpriced"`
}

// Task is a task with all that it has ever used, and the command that a person would run next.
type Task struct {
	types.Task
	Tokens  int64    `json:"tokens"`
	Cost    *float64 `json:"cost"`
	Command string   `json:"command"`
	// RiskNotes explains each of its Risks.
	RiskNotes []types.RiskNote `json:"risk_notes"`
	// IsEarlierPass is true for a merge after which `crux run --again` has started the task anew. What that has used
	// counts toward the task's latest entry.
	IsEarlierPass bool `json:"earlier_pass,omitempty"`
}

// HeldAgent is an agent that takes no message until a person acts.
type HeldAgent struct {
	Name    string      `json:"name"`
	State   types.State `json:"state"`
	Detail  string      `json:"detail"`
	Command string      `json:"command"`
	// WaitsFor is there for the text of the report.
	WaitsFor *types.WaitsFor `json:"-"`
}

// Build sorts the tasks, agents and nodes into the sections of a report.
func Build(in Input) Report {
	r := Report{
		IsRunning: in.IsRunning,
		Merged:    []Task{}, Failed: []Task{}, Cancelled: []Task{}, Reverted: []Task{}, Waiting: []Task{}, Open: []Task{},
		Approvals: append([]api.Approval{}, in.Approvals...), Held: []HeldAgent{}, Nodes: []api.Node{},
		Proposed: []Task{}, Risky: []Task{},
		Remedies: sumRemedies(in.Remedies), Total: in.PeriodUsage.Total, Unpriced: in.PeriodUsage.Unpriced,
	}
	if !in.Since.IsZero() {
		r.Since = &in.Since
	}
	spendingByThread := map[string]api.Spending{}
	for _, spending := range in.TotalUsage.Threads {
		spendingByThread[spending.Name] = spending
	}
	delete(spendingByThread, "") // these are the turns that a person typed, and a task has no thread until it starts
	progressByID := map[string]store.Progress{}
	for _, t := range in.Stored {
		progressByID[t.ID] = t.Progress
	}
	for _, t := range in.Tasks {
		progress := progressByID[t.ID]
		for _, merge := range progress.EarlierMerges {
			if !merge.Time.Before(in.Since) {
				r.addTask(earlierPass(t, merge), in.Since)
			}
		}
		spending := spendingByThread[t.Thread]
		notes := task.ExplainRisks(store.Task{Task: t, Progress: progress})
		r.addTask(Task{Task: t, Tokens: spending.Sum, Cost: spending.Cost, Command: t.NextCommand(), RiskNotes: notes}, in.Since)
	}
	for _, section := range [][]Task{r.Risky, r.Merged, r.Proposed, r.Failed, r.Cancelled, r.Reverted, r.Waiting, r.Open} {
		slices.SortStableFunc(section, func(a, b Task) int { return cmp.Compare(gravity(b), gravity(a)) })
	}
	for _, agent := range in.Agents {
		if isHeld(agent, in.Approvals) {
			r.Held = append(r.Held, HeldAgent{agent.Name, agent.State, agent.Detail, nextCommand(agent), agent.WaitsFor})
		}
	}
	for _, node := range in.Nodes {
		if !in.IsRunning || node.Messages+node.Requests > 0 {
			r.Nodes = append(r.Nodes, node)
		}
	}
	return r
}

// earlierPass returns a task as it was after one of its earlier merges.
func earlierPass(t types.Task, merge store.EarlierMerge) Task {
	past := types.Task{
		ID: t.ID, Title: merge.Title, Text: t.Text, From: t.From, To: t.To, After: t.After, Base: t.Base, Thread: t.Thread,
		Status: types.TaskMerged, Agent: merge.Agent, Commit: merge.Commit, PR: merge.PR, Created: t.Created, Updated: merge.Time,
		LeftOut: []types.LeftOut{}, Risks: []types.Risk{},
	}
	for _, note := range merge.Risks {
		past.Risks = append(past.Risks, note.Risk)
	}
	return Task{Task: past, RiskNotes: append([]types.RiskNote{}, merge.Risks...), IsEarlierPass: true}
}

var risksByGravity = []types.Risk{types.RiskFlakyGate, types.RiskOutOfScope, types.RiskOldTestsFail}

// gravity ranks a task by its gravest risk. It is 0 for none.
func gravity(t Task) (rank int) {
	for _, risk := range t.Risks {
		rank = max(rank, slices.Index(risksByGravity, risk)+1)
	}
	return rank
}

func (r *Report) addTask(t Task, since time.Time) {
	if t.Status.HasEnded() && t.Updated.Before(since) {
		r.Earlier++
		return
	}
	if len(t.Risks) > 0 && !t.Status.HasEndedUnmerged() {
		r.Risky = append(r.Risky, t)
	}
	switch {
	case t.Status == types.TaskMerged:
		r.Merged = append(r.Merged, t)
	case t.Status == types.TaskFailed:
		r.Failed = append(r.Failed, t)
	case t.Status == types.TaskCancelled:
		r.Cancelled = append(r.Cancelled, t)
	case t.Status == types.TaskReverted:
		r.Reverted = append(r.Reverted, t)
	case t.NeedsPerson || t.Stranded:
		t.Command = cmp.Or(t.Command, "crux task show "+types.ShellWord(t.ID))
		r.Waiting = append(r.Waiting, t)
	case t.Status == types.TaskProposed:
		r.Proposed = append(r.Proposed, t)
	default:
		r.Open = append(r.Open, t)
	}
}

// isHeld reports whether an agent needs a person for more than an approval, which has its own section.
func isHeld(agent api.Agent, approvals []api.Approval) bool {
	if !agent.NeedsPerson {
		return false
	}
	hasApproval := slices.ContainsFunc(approvals, func(approval api.Approval) bool { return approval.Agent == agent.Name })
	return !hasApproval || agent.Paused
}

// nextCommand returns the command that a person would run for a held agent.
func nextCommand(agent api.Agent) string {
	if agent.WaitsFor == nil { // the supervisor of an earlier release is still running
		return "crux attach " + types.ShellWord(agent.Name)
	}
	if agent.Paused && agent.State == types.StateBlocked { // its dialog is listed under Approvals
		return waits.Paused(agent.Name).Command
	}
	return agent.WaitsFor.Command
}

// WaitingForPerson counts the tasks, approvals and agents that need a person.
func (r Report) WaitingForPerson() int { return len(r.Waiting) + len(r.Approvals) + len(r.Held) }

// IsEmpty reports whether every section is empty.
func (r Report) IsEmpty() bool {
	ended := len(r.Merged) + len(r.Failed) + len(r.Cancelled) + len(r.Reverted)
	return ended+len(r.Proposed)+len(r.Open)+len(r.Nodes)+r.WaitingForPerson() == 0
}
