package report

import (
	"cmp"
	"slices"

	"crux/pkg/types"
)

// RemedyDenial stands in a report for the requests that crux denied because nobody answered them.
// Those are logged as approvals.
const RemedyDenial types.Remedy = "denial"

// Remedies counts the uses of one remedy.
type Remedies struct {
	Remedy types.Remedy `json:"remedy"`
	Count  int          `json:"count"`
	// Tasks and Agents are those that it was used for, each once.
	Tasks  []string `json:"tasks"`
	Agents []string `json:"agents"`
}

// sumRemedies counts the events of each remedy, and puts the most used first.
func sumRemedies(events []types.Event) []Remedies {
	sums := []Remedies{}
	for _, event := range events {
		if event.Kind == types.EventApproval {
			event.Remedy = RemedyDenial
			event.ID = "" // it is the request's
		}
		at := slices.IndexFunc(sums, func(sum Remedies) bool { return sum.Remedy == event.Remedy })
		if at < 0 {
			at = len(sums)
			sums = append(sums, Remedies{Remedy: event.Remedy, Tasks: []string{}, Agents: []string{}})
		}
		sum := &sums[at]
		sum.Count++
		sum.Tasks = appendNew(sum.Tasks, event.ID)
		sum.Agents = appendNew(sum.Agents, event.Agent)
	}
	slices.SortStableFunc(sums, func(a, b Remedies) int { return cmp.Compare(b.Count, a.Count) })
	return sums
}

func appendNew(names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

var remedyLabels = map[types.Remedy]string{
	types.RemedySupervisor:   "the supervisor came back after a crash",
	types.RemedyNode:         "a node came back after a crash",
	types.RemedyContinue:     "a turn that was cut off went on",
	types.RemedyConversation: "a conversation that was too long was replaced",
	types.RemedyInterrupt:    "a stalled turn was interrupted",
	types.RemedyRestart:      "a stalled agent was restarted",
	types.RemedyHandOver:     "a task was handed over",
	types.RemedyGateRetry:    "a failed gate was run again",
	types.RemedyRedBase:      "a task waited for a red base",
	types.RemedyFeedback:     "feedback on a pull request went back to its agent",
	RemedyDenial:             "a request that nobody answered was denied",
}

// Label says in words what the remedy did.
func (r Remedies) Label() string { return cmp.Or(remedyLabels[r.Remedy], string(r.Remedy)) }
