package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

type addTasksInput struct {
	Tasks []plannedTask `json:"tasks" jsonschema:"One task or several. All are added, or none."`
}

type plannedTask struct {
	Text  string   `json:"text" jsonschema:"The whole task. Its agent sees nothing of your conversation."`
	To    string   `json:"to" jsonschema:"A role or an agent that takes tasks; the team tool shows which do."`
	ID    string   `json:"id,omitempty" jsonschema:"One short word, for other tasks' after. Leave it out to get one."`
	After []string `json:"after,omitempty" jsonschema:"The ids of the tasks that must be merged before it starts. Your own task's id stands for your own changes."`

	Title    string   `json:"title,omitempty" jsonschema:"One line that names it. By default, the text's first."`
	Priority int      `json:"priority,omitempty" jsonschema:"Higher gets a free agent first: -1 is low, 0 normal, 1 high, 2 critical."`
	Base     string   `json:"base,omitempty" jsonschema:"The branch to start from and merge into. Leave it out unless you were told one."`
	Check    string   `json:"check,omitempty" jsonschema:"A shell command that only this task must pass. It must be one that you may run without asking."`
	Files    []string `json:"files,omitempty" jsonschema:"Globs for the files that it may change, from the project's folder, such as src/auth/**. Tasks whose files overlap run one after another."`
}

func (t tools) addTasks(ctx context.Context, in addTasksInput) (string, error) {
	if len(in.Tasks) == 0 {
		return "", errors.New("tasks is empty; give at least one, with its text and to")
	}
	plan := types.Plan{Key: rand.Text()}
	for _, p := range in.Tasks {
		plan.Tasks = append(plan.Tasks, types.PlannedTask{
			ID: p.ID, Text: p.Text, To: p.To, After: p.After,
			Title: p.Title, Priority: p.Priority, Base: p.Base, Check: p.Check, Files: p.Files,
		})
	}
	return t.pager.page(tasksCall(""), 0, func() (string, error) {
		added, err := api.AddTasks.DoWithRetry(ctx, t.client, plan)
		if slices.ContainsFunc(added, func(task types.Task) bool { return task.Parent != "" }) {
			return taskLines(added) + "\nThese are parts of your task. Do whatever they leave, which may be nothing, " +
				"report done and end your turn. Do not wait for them: crux does.", err
		}
		return taskLines(added) + "\nYou can end your turn: a message tells you as each is merged or stops.", err
	})
}

func tasksCall(id string) toolCall { return toolCall{"tasks", map[string]any{"id": id}} }

type tasksInput struct {
	ID   string `json:"id,omitempty" jsonschema:"The task to show in full. Leave it out to list all."`
	Wait bool   `json:"wait,omitempty" jsonschema:"First wait, for up to 50 seconds, until that task (or, with no id, each one that you added) has ended or needs someone."`
	pageInput
}

func (t tools) tasks(ctx context.Context, in tasksInput) (string, error) {
	return t.pager.page(tasksCall(in.ID), in.Offset, func() (string, error) { return t.describeTasks(ctx, in) })
}

func (t tools) describeTasks(ctx context.Context, in tasksInput) (string, error) {
	work, err := api.CurrentWork.DoWithRetry(ctx, t.client, api.None{})
	if err != nil {
		return "", err
	}
	defer t.client.MarkWaiting()()
	tasks, err := t.client.Follow(ctx, func(tasks []types.Task) bool {
		return !in.Wait || !slices.ContainsFunc(tasks, func(task types.Task) bool {
			isAwaited := task.ID == in.ID || in.ID == "" && task.From == work.Agent
			// The caller's own task cannot end before this turn does.
			isOwn := task.Agent == work.Agent || task.Agent == "" && task.To == work.Agent
			isOwn = isOwn || waitsForFilesOf(work.Agent, task, tasks)
			return isAwaited && !isOwn && !task.IsSettled() && !task.WaitsFor.NeedsPerson()
		})
	})
	ending := ""
	if errors.Is(err, context.DeadlineExceeded) && tasks != nil {
		ending = "\nStill working. Wait again, or end your turn: news of a task that you added comes as a message."
	} else if err != nil {
		return "", err
	}
	for i, task := range tasks {
		if task.WaitsFor.NeedsPerson() && !task.NeedsPerson {
			tasks[i].Detail = "a person is needed: " + task.WaitsFor.String()
		}
	}
	if in.ID == "" {
		return cmp.Or(taskLines(tasks), "There are no tasks.") + ending, nil
	}
	task := types.TasksByID(tasks)[in.ID]
	if task == nil {
		return "", fmt.Errorf("no task has the id %q; leave id out to list them", in.ID)
	}
	return describeTask(*task) + ending, nil
}

// waitsForFilesOf reports whether a task waits for the files of one that an agent works on.
func waitsForFilesOf(agent string, task types.Task, all []types.Task) bool {
	return task.WaitsFor != nil && task.WaitsFor.Task != "" && slices.ContainsFunc(all, func(other types.Task) bool {
		return other.ID == task.WaitsFor.Task && other.Agent == agent
	})
}

// taskLines lists the newest tasks, and older ones only while they are open.
func taskLines(tasks []types.Task) string {
	var lines []string
	for i, task := range tasks {
		if len(tasks)-i > maxListed && task.Status.HasEnded() {
			continue
		}
		line := fmt.Sprintf("- %s (%s, %s): %q", task.ID, task.Status, cmp.Or(task.Agent, task.To), excerpt(task.ID, format.TaskTitle(task), 100))
		if task.Detail != "" {
			line += fmt.Sprintf("; %q", excerpt(task.ID, task.Detail, 300))
		}
		if task.PR != "" {
			line += "; pull request: " + task.PR
		}
		if len(task.Risks) > 0 {
			line += "; risks: " + task.ListRisks()
		}
		if len(task.LeftOut) > 0 {
			line += fmt.Sprintf("; left out of its commit: %q", types.ListLeftOut(task.LeftOut, 5, ", "))
		}
		lines = append(lines, line)
	}
	if left := len(tasks) - len(lines); left > 0 {
		lines = append(lines, fmt.Sprintf("%d older tasks have ended, and are left out.", left))
	}
	return strings.Join(lines, "\n")
}

func describeTask(task types.Task) string {
	command := cmp.Or(task.WaitsFor, &types.WaitsFor{}).Command
	lines := []string{fmt.Sprintf("Task %s, from %s to %s, is %s.", task.ID, task.From, cmp.Or(task.Agent, task.To), task.Status)}
	for _, fact := range format.TaskFacts(task) {
		lines = append(lines, fact.Name+": "+fact.Text)
	}
	for _, field := range [][2]string{
		{"Title", task.Title}, {"Branch", task.Branch}, {"Commit", task.Commit}, {"Thread", task.Thread},
		{"Left out of its commit", types.ListLeftOut(task.LeftOut, len(task.LeftOut), ", ")}, {"A person's next command", command},
		{"Risks", format.TaskRisks(task)}, {"Detail", task.Detail}, {"Text", task.Text}, {"Its agent's summary", task.Summary},
	} {
		if field[1] != "" {
			lines = append(lines, field[0]+": "+field[1])
		}
	}
	return strings.Join(lines, "\n")
}

type taskInput struct {
	ID string `json:"id" jsonschema:"The task's id."`
}

type diffInput struct {
	ID string `json:"id" jsonschema:"The task's id."`
	pageInput
}

func (t tools) taskDiff(ctx context.Context, in diffInput) (string, error) {
	return t.pager.page(toolCall{"task_diff", map[string]any{"id": in.ID}}, in.Offset, func() (string, error) {
		diff, err := api.TaskDiff.DoWithRetry(ctx, t.client, api.TaskRequest{ID: in.ID})
		return cmp.Or(diff.Diff, in.ID+" has no change."), err
	})
}

type retryInput struct {
	ID   string `json:"id" jsonschema:"The task's id."`
	Text string `json:"text,omitempty" jsonschema:"The answer to its question, or what its agent should do differently."`
	To   string `json:"to,omitempty" jsonschema:"Another agent or role to move the task to, with its work so far."`
}

func (t tools) retryTask(ctx context.Context, in retryInput) (string, error) {
	task, err := api.RetryTask.Do(ctx, t.client, api.TaskRequest{ID: in.ID, Text: in.Text, To: in.To})
	return taskLines([]types.Task{task}), err
}

func (t tools) cancelTask(ctx context.Context, in taskInput) (string, error) {
	task, err := api.CancelTask.DoWithRetry(ctx, t.client, api.TaskRequest{ID: in.ID})
	return taskLines([]types.Task{task}), err
}

type reportInput struct {
	Status        string `json:"status" jsonschema:"For your own task, done or needs_input. For one that you review, pass or changes."`
	Note          string `json:"note,omitempty" jsonschema:"What you did, your question, or what must change."`
	CommitMessage string `json:"commit_message,omitempty" jsonschema:"With done: the message of the one commit that your task becomes. Write it in the repository's style, as git log shows it."`
	PRDescription string `json:"pr_description,omitempty" jsonschema:"With done, if your task becomes a pull request: its body, in Markdown."`
}

func (t tools) reportTask(ctx context.Context, in reportInput) (string, error) {
	report := types.TaskReport{Status: in.Status, Note: in.Note, CommitMessage: in.CommitMessage, PRDescription: in.PRDescription}
	task, err := api.ReportTask.DoWithRetry(ctx, t.client, report)
	return fmt.Sprintf("Reported %s on task %s. Now end your turn, and crux goes on from there.", in.Status, task.ID), err
}
