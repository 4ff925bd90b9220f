package plan

import "crux/pkg/types"

// Outcome is the state of a whole plan.
type Outcome string

// The outcomes. A plan has the first one that applies.
const (
	Running     Outcome = "running"      // some task can still move without a person
	NeedsPerson Outcome = "needs_person" // some task waits for a person
	Failed      Outcome = "failed"       // some task has ended unmerged, or comes after one that has
	Done        Outcome = "done"
)

// Result is what `crux run --json` prints.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Tasks are the plan's tasks, in the plan's order.
	Tasks []types.Task `json:"tasks"`
	// Needs says, by task id, what a person has to do.
	Needs map[string]string `json:"needs"`
}

// ResultOf returns the state of a plan, given all of the team's tasks.
func ResultOf(planned []types.PlannedTask, tasks []types.Task) Result {
	result := Result{Outcome: Done, Tasks: make([]types.Task, 0, len(planned)), Needs: map[string]string{}}
	var isRunning, hasFailed bool
	byID := types.TasksByID(tasks)
	for _, p := range planned {
		t := byID[p.ID]
		if t == nil { // the supervisor has not listed it yet
			isRunning = true
			continue
		}
		result.Tasks = append(result.Tasks, *t)
		switch {
		case t.NeedsRetry():
			hasFailed = true
		case t.HasSucceeded():
		case t.WaitsFor.NeedsPerson():
			result.Needs[p.ID] = t.WaitsFor.String()
		default:
			isRunning = true
		}
	}
	switch {
	case isRunning:
		result.Outcome = Running
	case len(result.Needs) > 0:
		result.Outcome = NeedsPerson
	case hasFailed:
		result.Outcome = Failed
	}
	return result
}

// IsFinal reports whether `crux run` can stop waiting. With a person at the terminal, it waits for them to act.
func (r Result) IsFinal(isAttended bool) bool {
	if r.Outcome == NeedsPerson {
		return !isAttended
	}
	return r.Outcome != Running
}
