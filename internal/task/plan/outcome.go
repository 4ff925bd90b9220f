package plan

import (
	"slices"

	"crux/pkg/types"
)

// Outcome is the state of a whole plan.
type Outcome string

// The outcomes. A plan has the first one that applies.
const (
	Running     Outcome = "running"      // some task can still move without a person
	Deadline    Outcome = "deadline"     // some task waits for another run, as the time of --until has passed
	NeedsPerson Outcome = "needs_person" // some task waits for a person
	Failed      Outcome = "failed"       // some task has ended unmerged, or comes after one that has
	Done        Outcome = "done"
)

// Result is what `crux run --json` prints.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Tasks are the plan's tasks, in the plan's order.
	Tasks []types.Task `json:"tasks"`
	// Added are the tasks that agents have added during those: all their parts, and others that have not ended.
	Added []types.Task `json:"added"`
	// Needs says, by task id, what a person has to do.
	Needs map[string]string `json:"needs"`
}

// ResultOf returns the state of a plan, given all of the team's tasks.
func ResultOf(planned []types.PlannedTask, tasks []types.Task) Result {
	result := Result{Tasks: make([]types.Task, 0, len(planned)), Added: []types.Task{}, Needs: map[string]string{}}
	found := map[Outcome]bool{Done: true}
	byID := types.TasksByID(tasks)
	isPlanned := make(map[string]bool, len(planned))
	count := func(t *types.Task) {
		found[outcomeOf(t)] = true
		if outcomeOf(t) == NeedsPerson {
			result.Needs[t.ID] = t.WaitsFor.String()
		}
	}
	for _, p := range planned {
		isPlanned[p.ID] = true
		t := byID[p.ID]
		if t == nil { // the supervisor has not listed it yet
			found[Running] = true
			continue
		}
		result.Tasks = append(result.Tasks, *t)
		count(t)
	}
	for _, t := range tasks {
		if !isPlanned[t.ID] && t.IsWithin(isPlanned, byID) {
			result.Added = append(result.Added, t)
			count(&t)
			continue
		}
		if t.Run == nil || !isPlanned[t.Run.Root] || isPlanned[t.ID] || t.Status.HasEnded() {
			continue
		}
		result.Added = append(result.Added, t)
		// The run lasts as long as such a task moves. Whether it has to succeed is up to the agent that added it.
		if outcome := outcomeOf(&t); outcome == Running || outcome == Deadline {
			found[outcome] = true
		}
	}
	ranked := []Outcome{Running, Deadline, NeedsPerson, Failed, Done}
	result.Outcome = ranked[slices.IndexFunc(ranked, func(outcome Outcome) bool { return found[outcome] })]
	return result
}

// outcomeOf returns the outcome of a plan that has only this task.
func outcomeOf(t *types.Task) Outcome {
	switch {
	case t.NeedsRetry():
		return Failed
	case t.HasSucceeded(), t.AwaitsParts: // its parts count in its place
		return Done
	case t.WaitsForRun():
		return Deadline
	case t.WaitsFor.NeedsPerson():
		return NeedsPerson
	}
	return Running
}

// PastDeadline returns the result as it is once the time of --until has passed. A task that waits for a red base
// needs no turn, and so goes on by itself if the base is mended, but the run no longer lasts for it.
func (r Result) PastDeadline() Result {
	isMoving := func(t types.Task) bool {
		return outcomeOf(&t) == Running && (t.WaitsFor == nil || t.WaitsFor.Cause != types.WaitRedBase)
	}
	if r.Outcome == Running && len(r.Tasks) > 0 && !slices.ContainsFunc(r.All(), isMoving) {
		r.Outcome = Deadline
	}
	return r
}

// All returns the plan's tasks, and then those that agents have added.
func (r Result) All() []types.Task { return slices.Concat(r.Tasks, r.Added) }

// IsFinal reports whether `crux run` can stop waiting. With a person at the terminal, it waits for them to act.
func (r Result) IsFinal(isAttended bool) bool {
	if r.Outcome == NeedsPerson {
		return !isAttended
	}
	return r.Outcome != Running
}
