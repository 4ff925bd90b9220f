package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// What an agent can report. reportNone is stored for an agent that has the tool but did not call it.
const (
	reportDone       = "done"
	reportNeedsInput = "needs_input"
	reportPass       = "pass"
	reportChanges    = "changes"
	reportNone       = "none"
)

// Report records an agent's report on the task that it works on or reviews. It takes effect when the turn
// ends. current is the message of that turn, if it has one.
func (b *Board) Report(agent string, current types.Message, report types.TaskReport) (*store.Task, error) {
	var t *store.Task
	switch report.Status {
	case reportDone, reportNeedsInput:
		t = b.lastInWorktree[agent]
		// A person may have answered the task's question in the pane.
		if t != nil && t.Status == types.TaskNeedsInput && report.Status == reportDone {
			t.Progress.AwaitedMessage = current.ID
			t.Progress.HeadCommit = ""
			t.Progress.IsMergeRequested = false
			b.move(t, stepInTurn, types.TaskWorking, "")
		}
		if t == nil || t.Progress.Step != stepInTurn {
			return nil, fmt.Errorf("%s is not working on a task; just give your answer", agent)
		}
		message := types.Truncate(strings.TrimSpace(report.CommitMessage), maxNoteBytes)
		t.Progress.CommitMessage = cmp.Or(message, t.Progress.CommitMessage)
		description := types.Truncate(b.team.Redact(agent, strings.TrimSpace(report.PRDescription)), maxNoteBytes)
		t.Progress.PRDescription = cmp.Or(description, t.Progress.PRDescription)
	case reportPass, reportChanges:
		at := slices.IndexFunc(b.open, func(t *store.Task) bool {
			return t.Progress.Step == stepInReview && t.Thread == current.Thread && b.canReview(agent, t)
		})
		if at < 0 {
			return nil, fmt.Errorf("%s is not reviewing a task; for a task of your own, report done or needs_input", agent)
		}
		t = b.open[at]
	default:
		return nil, types.Invalidf("%q is no report; use done or needs_input for your own task, and pass or changes for a review",
			report.Status)
	}
	t.Progress.ReportedStatus = report.Status
	t.Progress.ReportedNote = types.Truncate(report.Note, maxNoteBytes)
	b.team.Save(t)
	return t, nil
}

// isQuestion reports whether a reply ends in a question.
func isQuestion(reply string) bool {
	reply = strings.TrimRight(reply, " \t\r\n*_`\")")
	return strings.HasSuffix(reply, "?") || strings.HasSuffix(reply, "？")
}
