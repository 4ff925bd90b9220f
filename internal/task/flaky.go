package task

import (
	"fmt"
	"slices"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// recordGateRuns logs the reruns of a task's gates. A gate that failed and then passed gives the task a
// risk, and its reviewer is shown the failed run. Call it once for each result of Check or RunGates.
func (b *Board) recordGateRuns(t *store.Task, gates worktree.GateResult, mask func(string) string) {
	for _, retry := range gates.Retries {
		if !retry.IsFlaky {
			b.logRemedy(t, types.RemedyGateRetry, mask(fmt.Sprintf("the gate %q failed, and was run again without passing", retry.Gate)))
			continue
		}
		b.logRemedy(t, types.RemedyGateRetry, mask(fmt.Sprintf("the gate %q failed, and passed when it was run again", retry.Gate)))
		if !slices.Contains(t.Risks, types.RiskFlakyGate) {
			t.Risks = append(slices.Clone(t.Risks), types.RiskFlakyGate)
		}
		t.Progress.FlakyRun = mask(fmt.Sprintf("the gate %q failed:\n%s", retry.Gate, retry.Output))
		b.team.Save(t)
	}
}

// describeFlakyRun tells a reviewer of a gate that failed and then passed. It returns "" if none has.
func describeFlakyRun(t *store.Task) string {
	if t.Progress.FlakyRun == "" {
		return ""
	}
	return "\nA gate failed on this task's work, and passed when it was run again on the same files. " +
		"Ask for changes if the task has brought that about, as with a race. In the first run, " + t.Progress.FlakyRun
}
