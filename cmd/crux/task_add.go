package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/task/plan"
	"crux/internal/task/upstream"
	"crux/pkg/types"
)

func (a *app) taskAddCommand() *cobra.Command {
	var planned types.PlannedTask
	var options taskOptions
	var wait taskWait
	command := &cobra.Command{
		Use: "add TEXT", Args: options.args(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		Short: "Add a task, and print its id",
		Long:  "If TEXT is -, it is read from standard input. You can leave out --to if only one role\nhas worktrees.",
		Example: "  crux task add \"Add a test for the parser\" --to worker --wait\n" +
			"  crux task add \"Fix the login\" --files 'src/auth/**' --check 'npm test -- auth' --priority high\n" +
			"  crux task add - --after t1 --after t2 < notes.md",
		RunE: func(command *cobra.Command, args []string) (err error) {
			given, err := options.edit(command)
			if err != nil {
				return err
			}
			planned = given.Apply(planned)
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
				if planned.To, err = plan.DefaultRole(cfg.Agents, "--to"); err != nil {
					return err
				}
			}
			return a.changeTask(command, wait, func(ctx context.Context, client *api.Client) (types.Task, error) {
				a.noteRevertedFor(ctx, planned)
				a.noteBeforeWork(ctx, upstream.Recent, planned)
				added, err := api.AddTasks.DoWithRetry(ctx, client, types.Plan{Tasks: []types.PlannedTask{planned}, Key: rand.Text()})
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
	flags.StringVar(&planned.To, "to", "", "the `ROLE` or the agent that should do it")
	flags.StringSliceVar(&planned.After, "after", nil, "start once the task with this `ID` is merged; may be repeated")
	flags.StringVar(&planned.ID, "id", "", "give it this `ID`, so that adding it again does not create a second task")
	options.addFlags(command)
	wait.addFlags(command)
	completeFlag(command, "to", a.worktreeAddresses)
	completeFlag(command, "after", a.taskIDs)
	return command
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

// noteRevertedFor is noteReverted for one task. It ignores errors, since the supervisor checks again.
func (a *app) noteRevertedFor(ctx context.Context, planned types.PlannedTask) {
	if planned.ID == "" && len(planned.After) == 0 {
		return
	}
	known, isRunning, _ := a.readTasks(ctx)
	if cfg, err := a.appliedConfig(); err == nil && isRunning {
		_ = noteReverted(ctx, cfg, []types.PlannedTask{planned}, known)
	}
}
