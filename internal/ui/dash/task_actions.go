package dash

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

const noWorktreeAdvice = "No agent has a worktree. Give one `worktree: true` in .crux/config.yaml, and run `crux reload`."

// actionKeys returns the keys that change a task. The footer offers those that fit its status, but all make their
// call: the supervisor decides, and says why it refuses.
func (v *tasksView) actionKeys() []binding {
	t, ok := v.selected()
	needsInput := t.Status == types.TaskNeedsInput
	hasFailed := t.Status == types.TaskFailed
	isProposed := t.Status == types.TaskProposed
	retryHint := cmp.Or(when(needsInput, "answer"), when(isProposed, "send back"), when(t.NeedsPerson || t.Status.HasEndedUnmerged(), "retry"))
	mergeHint := when(t.Branch != "" && !isProposed && (t.NeedsPerson || hasFailed), cmp.Or(when(t.ByPR, "propose"), "merge"))
	return []binding{
		{"r", "answer it, or retry", retryHint, v.withTask(v.retry)},
		{"m", "merge it, after asking", mergeHint, v.withTask(v.merge)},
		{"c", "cancel it, after asking", when(ok && (hasFailed || !t.Status.HasEnded()), "cancel"), v.withTask(v.cancel)},
		{"U", "revert it, after asking", when(t.Status == types.TaskMerged && t.Commit != "" && t.Reverts == "", "revert"), v.withTask(v.revert)},
	}
}

func (v *tasksView) withTask(do func(task)) func() {
	return func() {
		if t, ok := v.selected(); ok {
			do(t)
		} else {
			v.m.warn("No task is selected.")
		}
	}
}

// snapshotOf changes when a task stops for a person, ends, or resumes. The steps that it takes by itself do
// not count.
func (v *tasksView) snapshotOf(t task) *snapshot {
	return takeSnapshot(t.ID, func() string {
		for _, now := range slices.Concat(v.columns[columnNeedsYou], v.columns[columnProposed], v.columns[columnEnded]) {
			if now.ID == t.ID {
				return fmt.Sprint(now.Status, now.Detail)
			}
		}
		return ""
	})
}

// taskAddresses returns the roles, and then the agents, that have a worktree.
func (v *tasksView) taskAddresses() (addresses []string) {
	var names []string
	for _, agent := range v.m.team.Agents {
		if !agent.Worktree {
			continue
		}
		names = append(names, agent.Name)
		if v.m.isRoleAddress(agent.Role) && !slices.Contains(addresses, agent.Role) {
			addresses = append(addresses, agent.Role)
		}
	}
	return append(addresses, names...)
}

func (v *tasksView) add() {
	if len(v.taskAddresses()) == 0 {
		v.m.warn(noWorktreeAdvice)
		return
	}
	c := &composer{draftName: "new task", openKey: "n", heading: "New task for ", addresses: v.taskAddresses()}
	c.send = func(in types.SendRequest, then func(string, error)) {
		plan := types.Plan{Tasks: []types.PlannedTask{{Text: in.Text, To: in.To}}, Key: in.Key}
		call(v.m, api.AddTasks, plan, func(added []task, err error) {
			done := ""
			for _, t := range added {
				done = "Added " + t.ID + " for " + in.To + "."
			}
			then(done, err)
		})
	}
	v.m.openComposer(c)
}

func (v *tasksView) retry(t task) {
	c := &composer{
		draftName: "answer to " + t.ID, openKey: "r", heading: "Answer ",
		addresses: []string{t.ID}, mayBeEmpty: true, subject: v.snapshotOf(t),
	}
	switch {
	case t.Status == types.TaskProposed && !t.NeedsPerson:
		c.heading = "What must change in "
		c.mayBeEmpty = false
	case t.Status != types.TaskNeedsInput:
		c.heading = "Anything to add, as you retry "
	}
	c.send = func(in types.SendRequest, then func(string, error)) {
		call(v.m, api.RetryTask, api.TaskRequest{ID: t.ID, Text: in.Text}, func(_ task, err error) { then(t.ID+" continues.", err) })
	}
	v.m.openComposer(c)
}

// quoteTask names a task in a question.
func quoteTask(t task) string {
	return fmt.Sprintf("%s, “%.60s”", t.ID, oneLine(format.TaskTitle(t)))
}

func (v *tasksView) merge(t task) {
	if t.Status == types.TaskProposed {
		v.m.warn("%s is merged on the forge: %s", t.ID, t.PR)
		return
	}
	question := "Merge " + quoteTask(t) + when(t.Base != "", ", into "+t.Base) + "?"
	done := t.ID + " is on its way to the merge queue."
	if t.ByPR {
		question = "Propose " + quoteTask(t) + ", as a pull request?"
		done = t.ID + " is on its way to its pull request."
	}
	question += when(t.Status != types.TaskPassed, " It skips its review, but must pass the gates.")
	question += when(len(t.Risks) > 0, " You accept its risks: "+t.ListRisks()+".")
	v.m.confirmUnlessChanged(v.snapshotOf(t), question, func() { callAndReport(v.m, api.MergeTask, api.TaskRequest{ID: t.ID}, done) })
}

func (v *tasksView) cancel(t task) {
	question := "Cancel " + quoteTask(t) + "?" + when(t.PR != "", " Its pull request is closed.") + when(t.Branch != "", " Its branch is kept.")
	v.m.confirmUnlessChanged(v.snapshotOf(t), question, func() {
		callAndReport(v.m, api.CancelTask, api.TaskRequest{ID: t.ID}, "Cancelled "+t.ID+".")
	})
}

func (v *tasksView) revert(t task) {
	question := "Revert " + quoteTask(t) + "? A new task takes it out of " + t.Base + ", through the gates. What depends on it stays."
	v.m.confirmUnlessChanged(v.snapshotOf(t), question, func() {
		callAndDescribe(v.m, api.RevertTask, api.RevertRequest{ID: t.ID}, func(revert task) string {
			dependents := when(len(revert.Dependents) > 0, " These depend on it: "+strings.Join(revert.Dependents, ", ")+".")
			return revert.ID + " takes " + t.ID + " out." + dependents
		})
	})
}
