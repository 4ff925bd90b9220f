package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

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
