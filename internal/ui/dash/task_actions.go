package dash

import (
	"cmp"
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/pkg/types"
)

const noWorktreeAdvice = "No agent has a worktree. Give one `worktree: true` in .crux/config.yaml, and run `crux reload`."

// actionKeys hints at what a task's status allows. The supervisor decides, and says why not.
func (v *tasksView) actionKeys() []binding {
	one, ok := v.selected()
	asks := one.Status == types.TaskNeedsInput
	failed := one.Status == types.TaskFailed
	return []binding{
		{"r", "answer it, or retry", cmp.Or(when(asks, "answer"), when(one.NeedsPerson || one.Status.Lost(), "retry")), v.withTask(v.retry)},
		{"m", "merge it, after asking", when(one.Branch != "" && (one.NeedsPerson || failed), "merge"), v.withTask(v.merge)},
		{"c", "cancel it, after asking", when(ok && (failed || !one.Status.Ended()), "cancel"), v.withTask(v.cancel)},
	}
}

func (v *tasksView) withTask(do func(task)) func() {
	return func() {
		if one, ok := v.selected(); ok {
			do(one)
		} else {
			v.m.warn("No task is selected.")
		}
	}
}

// snapshotOf follows where a task stands with the person: the steps that it takes by itself are no change.
func (v *tasksView) snapshotOf(one task) *snapshot {
	return takeSnapshot(one.ID, func() string {
		for _, now := range slices.Concat(v.columns[columnNeedsYou], v.columns[columnEnded]) {
			if now.ID == one.ID {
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
		if _, taken := v.m.agent(agent.Role); agent.Role != "" && !taken && !slices.Contains(addresses, agent.Role) {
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
			for _, one := range added {
				done = "Added " + one.ID + " for " + in.To + "."
			}
			then(done, err)
		})
	}
	v.m.openComposer(c)
}

func (v *tasksView) retry(one task) {
	c := &composer{draftName: "answer to " + one.ID, openKey: "r", heading: "Answer ", addresses: []string{one.ID}, mayBeEmpty: true, subject: v.snapshotOf(one)}
	if one.Status != types.TaskNeedsInput {
		c.heading = "Anything to add, as you retry "
	}
	c.send = func(in types.SendRequest, then func(string, error)) {
		call(v.m, api.RetryTask, api.TaskRequest{ID: one.ID, Text: in.Text}, func(_ task, err error) { then(one.ID+" goes on.", err) })
	}
	v.m.openComposer(c)
}

func (v *tasksView) merge(one task) {
	question := fmt.Sprintf("Merge %s, “%.60s”%s?", one.ID, oneLine(one.Text), when(one.Base != "", ", into "+one.Base))
	v.m.confirmUnlessChanged(v.snapshotOf(one), question+when(one.Status != types.TaskPassed, " It skips its review, but must pass the gates."), func() {
		callAndReport(v.m, api.MergeTask, api.TaskRequest{ID: one.ID}, one.ID+" is on its way to the merge queue.")
	})
}

func (v *tasksView) cancel(one task) {
	v.m.confirmUnlessChanged(v.snapshotOf(one), fmt.Sprintf("Cancel %s, “%.60s”?%s", one.ID, oneLine(one.Text), when(one.Branch != "", " Its branch is kept.")), func() {
		callAndReport(v.m, api.CancelTask, api.TaskRequest{ID: one.ID}, "Cancelled "+one.ID+".")
	})
}
