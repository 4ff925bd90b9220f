package task

import (
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// oldTestsRule is in a task's first prompt, if the project has gates.
const oldTestsRule = "If you change existing tests, crux also runs them as they were on your code and reports a failure, " +
	"so never delete, skip or weaken one unless the task calls for that."

// oldTestsQuestion is all that a stand-in is asked.
const oldTestsQuestion = "Does the task's text call for this change of behaviour, or for this change to the tests? If so, pass. " +
	"If a test was deleted, skipped or weakened only to get it through, ask for changes."

const redBaseRemark = "The base fails this gate too. That excuses mending a test that was wrong, but not dropping one that shows a fault."

// describeOldTestsRun tells a reviewer that the base's tests fail on a task's code. It returns "" if they do not.
func describeOldTestsRun(t *store.Task) string {
	failure := t.OldTests
	if failure == nil {
		return ""
	}
	lines := []string{
		fmt.Sprintf("\nThis task has the risk %s: it passes the gates only with its changes to the tests in %s. %s",
			types.RiskOldTestsFail, types.EscapeHidden(listAtMost(failure.Files, maxListedFiles)), oldTestsQuestion),
	}
	if t.Progress.IsStandInReview {
		lines = append(lines, "Judge nothing else.")
	}
	if failure.FailsOnBase {
		lines = append(lines, redBaseRemark)
	}
	lines = append(lines, fmt.Sprintf("With the base's tests put back, the gate %q failed:\n%s", failure.Gate, failure.Output))
	return strings.Join(lines, "\n")
}

// shortOldTestsPrompt is a stand-in's prompt on one line, for a program that may take each line for a prompt.
func shortOldTestsPrompt(t *store.Task) string {
	output := t.OldTests.Output
	output = strings.ToValidUTF8(output[max(len(output)-200, 0):], "")
	return joinLines(fmt.Sprintf("crux adds: review task %s, %q. It has the risk %s: %s, with %q. `%s` shows its change. "+
		"%s Change nothing. End your answer with a line that holds only the word pass or the word changes.",
		t.ID, types.Truncate(t.Text, 200), types.RiskOldTestsFail, describeOldTests(*t.OldTests), output, taskCommand("diff", t), oldTestsQuestion))
}

// withOldTestsFirst moves the changed tests to the start of a task's diff, where a prompt's limit does not cut them off.
func withOldTestsFirst(t *store.Task, diff string) string {
	if t.OldTests == nil {
		return diff
	}
	var tests, others strings.Builder
	section := &others
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "diff --git ") {
			section = &others
			if slices.ContainsFunc(t.OldTests.Files, func(file string) bool { return strings.Contains(line, " a/"+file+" ") }) {
				section = &tests
			}
		}
		section.WriteString(line)
	}
	return tests.String() + others.String()
}
