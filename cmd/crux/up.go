package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/task/upstream"
	"crux/internal/tmux"
	"crux/internal/ui/format"
	"crux/pkg/types"
	"crux/supervisor"
)

func (a *app) upCommand() *cobra.Command {
	var foreground, watch bool
	var timeout timeoutFlag
	command := &cobra.Command{
		Use: "up", Aliases: []string{"start"}, Args: cobra.NoArgs,
		Short: "Start the team, or take over its agents if they are still running",
		Long: "Starts the supervisor in the background, and returns once no agent is starting.\n" +
			"It is safe to repeat: running agents are left alone, and those that have exited\n" +
			"are started with this shell's environment.",
		Example: "  crux up\n  crux up --watch --foreground",
		RunE: func(command *cobra.Command, _ []string) error {
			cfg, err := a.configToStart()
			if err != nil {
				return err
			}
			if _, err := tmux.Version(); err != nil {
				return err
			}
			client := api.NewClient(project.Project(cfg.Root))
			if isAgent(client) {
				return fmt.Errorf("%w: up", api.ErrUserOnly)
			}
			options := supervisor.Options{Config: cfg.Path, Watch: watch, Version: version()}
			if foreground {
				ctx, stop := proc.NotifyContext(command.Context(), os.Interrupt)
				defer stop()
				a.noteBeforeWork(ctx, upstream.LastFetch)
				printNote("running in the foreground; Ctrl-C stops the team")
				return supervisor.Run(ctx, options)
			}
			ctx, cancel := timeout.context(command)
			defer cancel()
			team, err := supervisor.Ensure(ctx, client, options)
			if err == nil {
				a.noteBeforeWork(ctx, upstream.LastFetch)
				team, err = awaitStart(ctx, client, team)
			}
			if err != nil {
				starting := namesInState(team, types.StateStarting)
				return timeout.describeTimeout(err, "still starting: %s; `crux peek AGENT` shows why", starting)
			}
			return a.printStartedTeam(team)
		},
	}
	command.Flags().BoolVar(&foreground, "foreground", false, "run the supervisor in this terminal; Ctrl-C stops the team")
	command.Flags().BoolVar(&watch, "watch", false, "apply every saved change to the team file at once")
	command.Flags().Var(&timeout, "timeout", "stop waiting for agents after this long")
	return command
}

// configToStart returns the team file or, after a crash, the config that was applied before it.
func (a *app) configToStart() (*config.Config, error) {
	p, err := a.nearestProject()
	if err != nil {
		return nil, err
	}
	if p.SupervisorPID() != 0 {
		return a.loadConfig()
	}
	return appliedConfigOf(p)
}

// awaitStart shows progress until no agent is starting.
func awaitStart(ctx context.Context, client *api.Client, team api.Team) (api.Team, error) {
	isLive := isTerminal(os.Stderr)
	if isLive {
		defer fmt.Fprint(os.Stderr, clearLine)
	}
	for first := true; ; first = false {
		starting := namesInState(team, types.StateStarting)
		if starting == "" {
			return team, nil
		}
		if isLive {
			fmt.Fprint(os.Stderr, clearLine, format.OneLine("starting "+starting, 70)+" …")
		} else if first {
			printNote("starting %s", format.OneLine(starting, 200))
		}
		next, err := api.Status.Do(ctx, client, api.StatusRequest{After: team.Version})
		if err != nil {
			return team, err
		}
		team = next
	}
}

func namesInState(team api.Team, state types.State) string {
	var names []string
	for _, agent := range team.Agents {
		if agent.State == state {
			names = append(names, agent.Name)
		}
	}
	return strings.Join(names, ", ")
}

// printStartedTeam prints the status, with advice for each agent that is not ready. It fails if one has exited.
func (a *app) printStartedTeam(team api.Team) error {
	if err := a.printTeam(team); err != nil {
		return err
	}
	for _, agent := range team.Agents {
		name := types.ShellWord(agent.Name)
		switch agent.State {
		case types.StateBlocked:
			where := ""
			if agent.Node != "" {
				where = " on " + agent.Node
			}
			printNote("%s waits at a dialog or a sign-in, which crux never answers for you. "+
				"Do what its row says, or see `crux attach %s`%s; messages wait until then.", agent.Name, name, where)
		case types.StateUnknown:
			// The row of an offline node already says what its agents wait for.
			isItsOfflineNode := func(node api.Node) bool { return node.Name == agent.Node && node.State != api.NodeOnline }
			if !slices.ContainsFunc(team.Nodes, isItsOfflineNode) {
				printNote("%s shows no prompt that crux knows; see `crux explain %s` and `crux peek %[2]s`.", agent.Name, name)
			}
		}
	}
	if exited := namesInState(team, types.StateExited); exited != "" {
		return fmt.Errorf("exited: %s; the rest of the team is running", exited)
	}
	if blocked := namesInState(team, types.StateBlocked); blocked != "" && a.noInput {
		return fmt.Errorf("%s needs a person; %w", blocked, errNeedsPerson)
	}
	return nil
}
