package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// Report takes an agent's word on the task that it works on or reviews. current
// is the message of its turn, if it has one.
func (b *Board) Report(agent string, current types.Message, report types.TaskReport) (*store.Task, error) {
	var t *store.Task
	switch report.Word {
	case reportDone, reportNeedsInput:
		t = b.lastInWorktree[agent]
		// A person may have answered it in the pane.
		if t != nil && t.Status == types.TaskNeedsInput && report.Word == reportDone {
			t.Progress.Message = current.ID
			t.Progress.Head = ""
			t.Progress.Vouched = false
			b.move(t, stepInTurn, types.TaskWorking, "")
		}
		if t == nil || t.Progress.Step != stepInTurn {
			return nil, fmt.Errorf("%s is not working on a task; just give your answer", agent)
		}
		t.Progress.CommitMessage = cmp.Or(types.Truncate(strings.TrimSpace(report.CommitMessage), maxNoteBytes), t.Progress.CommitMessage)
	case reportPass, reportChanges:
		at := slices.IndexFunc(b.open, func(t *store.Task) bool {
			return t.Progress.Step == stepInReview && t.Thread == current.Thread && b.canReview(agent, t)
		})
		if at < 0 {
			return nil, fmt.Errorf("%s is not reviewing a task; for a task of your own, report done or needs_input", agent)
		}
		t = b.open[at]
	default:
		return nil, types.Invalidf("%q is no report; use done or needs_input for your own task, and pass or changes for a review", report.Word)
	}
	t.Progress.Word, t.Progress.Note = report.Word, types.Truncate(report.Note, maxNoteBytes)
	b.team.Keep(t)
	return t, nil
}

// What an agent can report. reportNone stands for one that could have, and did not.
const (
	reportDone       = "done"
	reportNeedsInput = "needs_input"
	reportPass       = "pass"
	reportChanges    = "changes"
	reportNone       = "none"
)
