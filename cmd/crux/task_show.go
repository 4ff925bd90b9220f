package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/task"
	"crux/pkg/types"
)

// readTasks asks the supervisor or, with the team down, reads the store.
func (a *app) readTasks(ctx context.Context) (tasks []types.Task, running bool, err error) {
	client, err := a.client()
	if err != nil {
		return nil, false, err
	}
	tasks = []types.Task{}
	if list, err := api.Tasks.Do(ctx, client, api.TasksRequest{}); !errors.Is(err, api.ErrNoSupervisor) {
		return append(tasks, list.Tasks...), true, err
	}
	stored, err := task.ReadStored(client.Project)
	for _, t := range stored {
		tasks = append(tasks, t.Task)
	}
	return tasks, false, err
}

// noteIfTeamIsDown says why tasks that look under way are not.
func noteIfTeamIsDown(running bool, tasks ...types.Task) {
	if !running && slices.ContainsFunc(tasks, func(task types.Task) bool { return !task.Status.Ended() }) {
		printNote("the team is not running; open tasks go on after `crux up`")
	}
}

func (a *app) taskIDs() (ids []string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	tasks, _, _ := a.readTasks(ctx) // with no team there are none
	for _, task := range tasks {
		ids = append(ids, cobra.CompletionWithDesc(task.ID, string(task.Status)+": "+oneLine(task.Text, 40)))
	}
	return ids
}

func (a *app) taskListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Args: cobra.NoArgs, RunE: a.listTasks,
		Short:   "List the tasks, oldest first",
		Example: "  crux task list\n  crux task list --json",
	}
}

func (a *app) listTasks(command *cobra.Command, _ []string) error {
	tasks, running, err := a.readTasks(command.Context())
	if err != nil {
		return err
	}
	if a.json || len(tasks) == 0 {
		return a.printResult(tasks, "No tasks; `crux task add TEXT` adds one.")
	}
	var rows [][]cell
	for _, task := range tasks {
		rows = append(rows, []cell{
			{task.ID, bold}, {string(task.Status), taskColour(task)}, {text: cmp.Or(task.Agent, task.To)},
			{text: oneLine(task.Text, 40)}, {text: oneLine(task.Detail, 80)},
		})
	}
	printTable([]string{"ID", "STATUS", "AGENT", "TEXT", "DETAIL"}, rows)
	noteIfTeamIsDown(running, tasks...)
	return nil
}

func (a *app) taskShowCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short:   "Show all of a task, and what it waits for",
		Example: "  crux task show t1",
		RunE: func(command *cobra.Command, args []string) error {
			tasks, running, err := a.readTasks(command.Context())
			if err != nil {
				return err
			}
			found := types.TasksByID(tasks)[args[0]]
			if found == nil {
				return noSuchTask(args[0])
			}
			task := *found
			if a.json {
				return printJSON(task)
			}
			printTask(task)
			noteIfTeamIsDown(running, task)
			return nil
		},
	}
}

func noSuchTask(id string) error {
	return fmt.Errorf("no task has the id %q; `crux task list` shows them", id)
}

func printTask(task types.Task) {
	field := func(name, text string) {
		text = strings.TrimSpace(printable(text))
		if text != "" {
			fmt.Println(pad(dim, name, 10) + strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 10)))
		}
	}
	fmt.Println(colorize(bold, task.ID), colorize(taskColour(task), string(task.Status)))
	field("text", task.Text)
	field("from", task.From)
	field("to", task.To)
	field("after", strings.Join(task.After, ", "))
	field("agent", task.Agent)
	field("branch", task.Branch)
	field("base", task.Base)
	field("commit", task.Commit)
	field("added", task.Created.Local().Format(time.DateTime))
	field("changed", task.Updated.Local().Format(time.DateTime))
	if task.Retries+task.Rounds > 0 {
		field("rounds", count(task.Retries, "failed check")+", "+count(task.Rounds, "review"))
	}
	if task.Thread != "" {
		field("messages", "crux messages --thread "+task.Thread)
	}
	if task.Branch != "" {
		field("log", "crux task log "+shellWord(task.ID))
	}
	field("left out", types.ListLeftOut(task.LeftOut, len(task.LeftOut), "\n"))
	field("summary", task.Summary)
	field("detail", task.Detail)
	if task.WaitsFor.NeedsPerson() && !task.NeedsPerson {
		field("waits", task.WaitsFor.Text)
	}
	field("next", task.NextCommand())
}

func (a *app) taskDiffCommand() *cobra.Command {
	return &cobra.Command{
		Use: "diff ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short: "Print what a merge of a task would take, or took",
		Long: "For a task that has passed, that is the change that was checked. Before that, it also has\n" +
			"the files that its agent has not committed. What a commit leaves out is not shown.",
		Example: "  crux task diff t1\n  crux task diff t1 | git apply --stat",
		RunE: func(command *cobra.Command, args []string) error {
			diff, err := call(command.Context(), a, api.TaskDiff, api.TaskRequest{ID: args[0]})
			switch {
			case err != nil:
				return err
			case a.json:
				return printJSON(diff)
			case diff.Diff == "":
				printNote("%s has no change", diff.ID)
			case !isTerminal(os.Stdout):
				_, err = fmt.Print(diff.Diff)
			default:
				colours := map[byte]string{'+': green, '-': red, '@': cyan, 'd': bold}
				for line := range strings.Lines(types.Visible(strings.ReplaceAll(diff.Diff, "\r\n", "\n"))) {
					fmt.Println(colorize(colours[line[0]], strings.TrimSuffix(line, "\n")))
				}
			}
			return err
		},
	}
}

func taskColour(task types.Task) string {
	switch {
	case task.HasSucceeded():
		return green
	case task.NeedsRetry():
		return red
	case task.NeedsPerson || task.Status == types.TaskNeedsInput:
		return magenta
	case task.Status == types.TaskWaiting:
		return dim
	}
	return yellow
}

func statusWord(task types.Task) string {
	if task.Stranded {
		return "stranded"
	}
	return string(task.Status)
}

// describeTask says in a sentence how far a task is.
func describeTask(task types.Task) string {
	word := "is " + statusWord(task)
	switch task.Status {
	case types.TaskFailed, types.TaskPassed:
		word = "has " + string(task.Status)
	case types.TaskNeedsInput:
		word = "needs input"
	}
	switch {
	case task.Status == types.TaskMerged:
		return fmt.Sprintf("%s is merged into %s as %.10s.", task.ID, task.Base, task.Commit)
	case task.Detail == "":
		return fmt.Sprintf("%s %s.", task.ID, word)
	}
	return fmt.Sprintf("%s %s: %s", task.ID, word, strings.TrimSpace(task.Detail))
}

// describeWait says on one line, cut to about width, why a task waits and what a person can do.
func describeWait(w *types.WaitsFor, width int) string {
	text := oneLine(w.Text, width)
	if w.Advice == "" {
		return withCommand(text, w.Command)
	}
	return text + "; " + w.Advice
}

func withCommand(text, command string) string {
	if command == "" {
		return text
	}
	return strings.TrimSpace(text + " (`" + command + "`)")
}

// describeLeftOut names what a task's commit does not have, on one line, or gives "".
func describeLeftOut(task types.Task) string { return types.ListLeftOut(task.LeftOut, 10, ", ") }

// printLeftOut keeps "merged" from being read as all that an agent made.
func printLeftOut(tell func(string, ...any), tasks ...types.Task) {
	for _, task := range tasks {
		if len(task.LeftOut) > 0 {
			tell("Left out of %s: %s", task.ID, describeLeftOut(task))
		}
	}
}
