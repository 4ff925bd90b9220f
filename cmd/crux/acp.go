package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/connector/catalog"
	"crux/internal/ui/acpserver"
	"crux/pkg/types"
)

func (a *app) acpCommand() *cobra.Command {
	var flags sessionFlags
	command := &cobra.Command{
		Use: "acp [TARGET] [-- ARGS]",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return argsBeforeDash(1)(command, args)
		},
		Short: "Let an editor talk to an agent, a role or a connector, over ACP",
		Long: "Speaks the Agent Client Protocol on standard input and output. TARGET is an agent or a role\n" +
			"of the running team, or else a connector; lua:NAME is always a connector. By default it is\n" +
			"the team's orchestrator or only agent. The flags and ARGS are for a connector, as in `crux ask`.",
		Example: "  crux acp\n  crux acp reviewer\n  crux acp lua:gemini --permission readonly",
		ValidArgsFunction: completeFirstArg(func() []string {
			addresses := slices.DeleteFunc(a.addresses(), func(address string) bool { return strings.HasPrefix(address, "@") })
			return append(addresses, catalog.Names(a.projectRoot())...)
		}),
		RunE: func(command *cobra.Command, args []string) error {
			target, err := a.acpTarget(command, flags, args)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			catchBrokenPipe() // the editor may crash
			return acpserver.Serve(ctx, os.Stdin, os.Stdout, version(), target)
		},
	}
	flags.addTo(command)
	_ = command.Flags().MarkHidden("resume") // fails only for an unknown flag
	return command
}

// acpTarget returns the agent, role or connector that the editor talks to. A name in the team wins over a connector's.
func (a *app) acpTarget(command *cobra.Command, flags sessionFlags, args []string) (acpserver.Target, error) {
	if flags.resume != "" {
		return nil, types.Invalidf("--resume is not for `crux acp`, where each session is a new conversation")
	}
	client, agents, teamErr := a.runningTeam(command.Context())
	if len(args) == 0 {
		if teamErr != nil {
			return nil, types.Invalidf("%v; or name a connector, as in `crux acp gemini`", teamErr)
		}
		args = []string{acpserver.DefaultAddress(agents)}
		if args[0] == "" {
			return nil, types.Invalidf("the team has no orchestrator; name one of its agents: %s", strings.Join(a.agentNames(), ", "))
		}
	}
	name := args[0]
	isNamed := func(agent api.Agent) bool { return agent.Name == name || agent.Role == name }
	if slices.ContainsFunc(agents, isNamed) {
		if len(args) > 1 || command.Flags().Changed("permission") || flags.model != "" {
			return nil, types.Invalidf("%s is in the team, so the team file sets its permission, model and arguments", name)
		}
		cfg, err := appliedConfigOf(client.Project)
		if err != nil {
			return nil, err
		}
		return acpserver.Team(client, name, acpserver.FoldersOf(string(client.Project), cfg.Agents, name)), nil
	}
	script, settings, err := a.sessionSettings(name, flags, args[1:])
	switch {
	case err == nil:
		return acpserver.Connector(script, settings), nil
	case teamErr != nil && slices.ContainsFunc(a.knownAgents(), isNamed):
		return nil, teamErr
	case teamErr == nil && errors.Is(err, types.ErrInvalid):
		return nil, types.Invalidf("%v; the team's agents are %s", err, strings.Join(a.agentNames(), ", "))
	}
	return nil, err
}

func (a *app) runningTeam(ctx context.Context) (*api.Client, []api.Agent, error) {
	client, err := a.client()
	if err != nil {
		return nil, nil, err
	}
	team, err := api.Status.Do(ctx, client, api.StatusRequest{})
	return client, team.Agents, err
}
