package dash

import (
	"cmp"
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/pkg/types"
)

const noTakers = "No agent has a worktree. Give one `worktree: true` in .crux/config.yaml, and run `crux reload`."

// actions hints at what a task's status allows. The supervisor decides, and says why not.
func (v *tasksView) actions() []binding {
	one, there := v.selected()
	asks := one.Status == types.TaskNeedsInput
	failed := one.Status == types.TaskFailed
	return []binding{
		{"r", "answer it, or retry", cmp.Or(when(asks, "answer"), when(one.NeedsPerson || one.Status.Lost(), "retry")), v.onTask(v.retry)},
		{"m", "merge it, after asking", when(one.Branch != "" && (one.NeedsPerson || failed), "merge"), v.onTask(v.merge)},
		{"c", "cancel it, after asking", when(there && (failed || !one.Status.Ended()), "cancel"), v.onTask(v.cancel)},
	}
}

func (v *tasksView) onTask(do func(task)) func() {
	return func() {
		if one, there := v.selected(); there {
			do(one)
		} else {
			v.m.warn("No task is selected.")
		}
	}
}

// watch follows where a task stands with the person: the steps that it takes by itself are no change.
func (v *tasksView) watch(one task) *watched {
	return watch(one.ID, func() string {
		for _, now := range slices.Concat(v.columns[needsYou], v.columns[ended]) {
			if now.ID == one.ID {
				return fmt.Sprint(now.Status, now.Detail)
			}
		}
		return ""
	})
}

// takers returns the roles, and then the agents, that have a worktree.
func (v *tasksView) takers() (addresses []string) {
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
	if len(v.takers()) == 0 {
		v.m.warn(noTakers)
		return
	}
	c := &composer{what: "new task", key: "n", heading: "New task for ", addresses: v.takers()}
	c.deliver = func(in types.SendRequest, then func(string, error)) {
		plan := types.Plan{Tasks: []types.PlannedTask{{Text: in.Text, To: in.To}}, Key: in.Key}
		call(v.m, api.AddTasks, plan, func(added []task, err error) {
			done := ""
			for _, one := range added {
				done = "Added " + one.ID + " for " + in.To + "."
			}
			then(done, err)
		})
	}
	v.m.write(c)
}

func (v *tasksView) retry(one task) {
	c := &composer{what: "answer to " + one.ID, key: "r", heading: "Answer ", addresses: []string{one.ID}, mayBeEmpty: true, about: v.watch(one)}
	if one.Status != types.TaskNeedsInput {
		c.heading = "Anything to add, as you retry "
	}
	c.deliver = func(in types.SendRequest, then func(string, error)) {
		call(v.m, api.RetryTask, api.TaskRequest{ID: one.ID, Text: in.Text}, func(_ task, err error) { then(one.ID+" goes on.", err) })
	}
	v.m.write(c)
}

func (v *tasksView) merge(one task) {
	question := fmt.Sprintf("Merge %s, “%.60s”%s?", one.ID, oneLine(one.Text), when(one.Base != "", ", into "+one.Base))
	v.m.confirmAbout(v.watch(one), question+when(one.Status != types.TaskPassed, " It skips its review, but must pass the gates."), func() {
		act(v.m, api.MergeTask, api.TaskRequest{ID: one.ID}, one.ID+" is on its way to the merge queue.")
	})
}

func (v *tasksView) cancel(one task) {
	v.m.confirmAbout(v.watch(one), fmt.Sprintf("Cancel %s, “%.60s”?%s", one.ID, oneLine(one.Text), when(one.Branch != "", " Its branch is kept.")), func() {
		act(v.m, api.CancelTask, api.TaskRequest{ID: one.ID}, "Cancelled "+one.ID+".")
	})
}
