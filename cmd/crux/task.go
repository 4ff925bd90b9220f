package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/pkg/types"
)

func (a *app) taskCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "task", Aliases: []string{"tasks"}, Args: cobra.NoArgs,
		Short: "Give out work that is checked, reviewed and merged",
		Long: "A task is done on a branch of its own, by an agent with `worktree: true`. It reaches\n" +
			"the base branch only through the team's gates. Alone, this command lists the tasks.",
		Example: "  crux task add \"Add a test for the parser\"\n  crux task list\n  crux task diff t1",
		RunE:    a.listTasks,
	}
	command.AddCommand(a.taskAddCommand(), a.taskListCommand(), a.taskShowCommand(), a.taskDiffCommand(), a.taskLogCommand(), a.taskMergeCommand(), a.taskRetryCommand(), a.taskCancelCommand(), a.taskReportCommand())
	return command
}

func (a *app) taskAddCommand() *cobra.Command {
	var planned types.PlannedTask
	var wait taskWait
	command := &cobra.Command{
		Use: "add TEXT", Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		Short: "Add a task, and print its id",
		Long:  "With - as TEXT, it is read from standard input. --to may be left out where only one\nrole has worktrees.",
		Example: "  crux task add \"Add a test for the parser\" --to worker --wait\n" +
			"  crux task add - --after t1 --after t2 < notes.md",
		RunE: func(command *cobra.Command, args []string) (err error) {
			if planned.Text, err = readText(args[0]); err != nil {
				return err
			}
			if strings.TrimSpace(planned.Text) == "" {
				return types.Invalidf("the task's text is empty; say what is to be done")
			}
			if planned.To == "" {
				cfg, err := a.appliedConfig()
				if err != nil {
					return err
				}
				if planned.To, err = onlyTaker(cfg.Agents, "--to"); err != nil {
					return err
				}
			}
			return a.changeTask(command, wait, func(ctx context.Context, client *api.Client) (types.Task, error) {
				a.noteReverted(ctx, planned)
				added, err := api.AddTasks.Persist(ctx, client, types.Plan{Tasks: []types.PlannedTask{planned}, Key: rand.Text()})
				if err != nil {
					return types.Task{}, err
				}
				if !a.json {
					fmt.Println(added[0].ID)
				}
				return added[0], nil
			}, printNote)
		},
	}
	flags := command.Flags()
	flags.StringVar(&planned.To, "to", "", "the `ROLE` or the agent that is to do it")
	flags.StringSliceVar(&planned.After, "after", nil, "start once the task with this `ID` is merged; may be repeated")
	flags.StringVar(&planned.ID, "id", "", "give it this `ID`, so that adding it again makes no second task")
	wait.addFlags(command)
	completeFlag(command, "to", a.worktreeAddresses)
	completeFlag(command, "after", a.taskIDs)
	return command
}

func (a *app) taskMergeCommand() *cobra.Command {
	wait := taskWait{isEnabled: true, isForMerge: true}
	command := &cobra.Command{
		Use: "merge ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short: "Send a task to the merge queue, and wait for the outcome",
		Long: "This is your word in place of a review: it also takes a task that needs input or has\n" +
			"failed. It merges what `crux task diff` shows, and the gates still run. If the merge needs\n" +
			"you, it says why and exits with 4.",
		Example: "  crux task diff t1 && crux task merge t1",
		RunE: func(command *cobra.Command, args []string) error {
			return a.changeTask(command, wait, taskCall(api.MergeTask, api.TaskRequest{ID: args[0]}), printLine)
		},
	}
	command.Flags().Var(&wait.timeout, "timeout", "stop waiting after this long; the merge goes on")
	return command
}

func (a *app) taskRetryCommand() *cobra.Command {
	var wait taskWait
	command := &cobra.Command{
		Use: "retry ID [TEXT]", Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short:   "Answer a task's question, or go on with one that failed, was cancelled or was reverted",
		Long:    "Its agent goes on from its branch, and is told TEXT. With -, that is read from standard input.",
		Example: "  crux task retry t1 \"Use SQLite\"\n  crux task retry t2 --wait",
		RunE: func(command *cobra.Command, args []string) error {
			text, err := readText(strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			return a.changeTask(command, wait, taskCall(api.RetryTask, api.TaskRequest{ID: args[0], Text: text}), printLine)
		},
	}
	wait.addFlags(command)
	return command
}

func (a *app) taskCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short:   "Stop a task; its branch is kept",
		Example: "  crux task cancel t1",
		RunE: func(command *cobra.Command, args []string) error {
			return a.changeTask(command, taskWait{}, taskCall(api.CancelTask, api.TaskRequest{ID: args[0]}), printLine)
		},
	}
}

func (a *app) taskReportCommand() *cobra.Command {
	choices := []string{"done", "needs_input", "pass", "changes"}
	var message string
	command := &cobra.Command{
		Use: "report WORD [NOTE]", Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeFirstArg(fixedChoices(choices...)),
		Short: "In an agent's shell: report on the task that it works on or reviews",
		Long: "WORD is done or needs_input from a task's agent, and pass or changes from its reviewer.\n" +
			"It takes effect when the turn ends. With - as NOTE, that is read from standard input.",
		Example: "  crux task report done \"Added the test\" --message \"test: cover the parser\"\n" +
			"  crux task report needs_input \"Which database?\"",
		RunE: func(command *cobra.Command, args []string) error {
			if !slices.Contains(choices, args[0]) {
				return types.Invalidf("cannot report %q; use one of: %s", args[0], strings.Join(choices, ", "))
			}
			text, err := readText(strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			client, err := a.client()
			if err != nil {
				return err
			}
			task, err := api.ReportTask.Persist(command.Context(), client, types.TaskReport{Word: args[0], Note: text, CommitMessage: message})
			if err != nil {
				return err
			}
			return a.printResult(task, "Reported %s on %s; it takes effect when this turn ends.", args[0], task.ID)
		},
	}
	command.Flags().StringVarP(&message, "message", "m", "", "the `TEXT` of the task's commit message, in the repository's style, as in git log")
	return command
}

// appliedConfig returns the file that a command's team goes by, also in an agent's shell.
func (a *app) appliedConfig() (*config.Config, error) {
	p, err := a.project()
	if err != nil {
		return nil, err
	}
	return appliedConfigOf(p)
}

// onlyTaker returns the one role that has worktrees. setting is what names another.
func onlyTaker(team []types.AgentConfig, setting string) (string, error) {
	var roles []string
	for _, agent := range team {
		if agent.Worktree && !slices.Contains(roles, agent.Role) {
			roles = append(roles, agent.Role)
		}
	}
	switch len(roles) {
	case 0:
		return "", types.Invalidf("no agent has a worktree; add `worktree: true` to those that are to take tasks")
	case 1:
		return roles[0], nil
	}
	return "", types.Invalidf("several roles have worktrees; add %s with one of: %s", setting, strings.Join(roles, ", "))
}

func (a *app) worktreeAddresses() (addresses []string) {
	if cfg, err := a.appliedConfig(); err == nil {
		for _, agent := range cfg.Agents {
			if agent.Worktree {
				addresses = append(addresses, agent.Name, agent.Role)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}
