package task

import (
	"crux/internal/store"
	"crux/pkg/types"
)

// ExplainRisks returns a task's risks, each with what crux has seen of it.
func ExplainRisks(t store.Task) []types.RiskNote {
	notes := []types.RiskNote{}
	for _, risk := range t.Risks {
		note := types.RiskNote{Risk: risk, Text: risk.Meaning()}
		if risk == types.RiskFlakyGate {
			note.Detail = t.Progress.FlakyRun
		}
		notes = append(notes, note)
	}
	return notes
}
