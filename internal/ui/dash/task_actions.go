package dash

import (
	"cmp"
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/pkg/types"
)

const noWorktreeAdvice = "No agent has a worktree. Give one `worktree: true` in .crux/config.yaml, and run `crux reload`."

// actionKeys returns the keys that change a task. The footer offers those that fit its status, but all make their
// call: the supervisor decides, and says why it refuses.
func (v *tasksView) actionKeys() []binding {
	t, ok := v.selected()
	needsInput := t.Status == types.TaskNeedsInput
	hasFailed := t.Status == types.TaskFailed
	retryHint := cmp.Or(when(needsInput, "answer"), when(t.NeedsPerson || t.Status.HasEndedUnmerged(), "retry"))
	return []binding{
		{"r", "answer it, or retry", retryHint, v.withTask(v.retry)},
		{"m", "merge it, after asking", when(t.Branch != "" && (t.NeedsPerson || hasFailed), "merge"), v.withTask(v.merge)},
		{"c", "cancel it, after asking", when(ok && (hasFailed || !t.Status.HasEnded()), "cancel"), v.withTask(v.cancel)},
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
		for _, now := range slices.Concat(v.columns[columnNeedsYou], v.columns[columnEnded]) {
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
	if t.Status != types.TaskNeedsInput {
		c.heading = "Anything to add, as you retry "
	}
	c.send = func(in types.SendRequest, then func(string, error)) {
		call(v.m, api.RetryTask, api.TaskRequest{ID: t.ID, Text: in.Text}, func(_ task, err error) { then(t.ID+" continues.", err) })
	}
	v.m.openComposer(c)
}

func (v *tasksView) merge(t task) {
	question := fmt.Sprintf("Merge %s, “%.60s”%s?", t.ID, oneLine(t.Text), when(t.Base != "", ", into "+t.Base))
	question += when(t.Status != types.TaskPassed, " It skips its review, but must pass the gates.")
	v.m.confirmUnlessChanged(v.snapshotOf(t), question, func() {
		callAndReport(v.m, api.MergeTask, api.TaskRequest{ID: t.ID}, t.ID+" is on its way to the merge queue.")
	})
}

func (v *tasksView) cancel(t task) {
	question := fmt.Sprintf("Cancel %s, “%.60s”?%s", t.ID, oneLine(t.Text), when(t.Branch != "", " Its branch is kept."))
	v.m.confirmUnlessChanged(v.snapshotOf(t), question, func() {
		callAndReport(v.m, api.CancelTask, api.TaskRequest{ID: t.ID}, "Cancelled "+t.ID+".")
	})
}
