package task

import (
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// ExplainRisks returns a task's risks, each with what crux has seen of it.
func ExplainRisks(t store.Task) []types.RiskNote {
	notes := []types.RiskNote{}
	for _, risk := range t.Risks {
		note := types.RiskNote{Risk: risk, Text: risk.Meaning(), Facts: []string{}}
		switch {
		case risk == types.RiskOldTestsFail && t.OldTests != nil:
			note.Facts = oldTestsFacts(*t.OldTests)
			note.Output = t.OldTests.Output
		case risk == types.RiskOutOfScope && t.OutOfScope != nil:
			note.Facts = []string{"it changes " + strings.Join(t.OutOfScope, ", "), "its files are " + strings.Join(slices.Concat(scopeOf(&t)...), ", ")}
		case risk == types.RiskFlakyGate && t.Progress.FlakyRun != "":
			fact, output, _ := strings.Cut(t.Progress.FlakyRun, ":\n")
			note.Facts = []string{fact}
			note.Output = output
		}
		notes = append(notes, note)
	}
	return notes
}

func oldTestsFacts(old types.OldTests) []string {
	facts := []string{fmt.Sprintf("the gate %q fails with the base's %s", old.Gate, strings.Join(old.Files, ", "))}
	if old.FailsOnBase {
		facts = append(facts, "the base fails that gate by itself too")
	}
	if old.AcceptedBy == "" {
		return append(facts, "nobody has accepted that")
	}
	return append(facts, "accepted by "+old.AcceptedBy)
}
