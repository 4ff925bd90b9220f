package main

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"crux/internal/cluster/node"
	"crux/internal/daemon"
	"crux/internal/proc"
	"crux/pkg/types"
)

func (a *app) nodeJoinCommand() *cobra.Command {
	var fromFlags node.Membership
	var background bool
	command := &cobra.Command{
		Use: "join [TOKEN]", Args: cobra.MaximumNArgs(1),
		Short: "Run a hub's agents on this machine",
		Long: "Stays in the foreground and logs what it runs. The hub can then start the allowed plugins in\n" +
			"this folder, as you, and give them any prompt. The limits are stored: a later `crux node join`\n" +
			"reconnects with them, except for those that you pass again. Ctrl-C stops the node's agents.\n" +
			"With --background, the node comes back by itself after a crash, and `crux down` stops it.",
		Example: "  crux node join crux1.eyJ0… --allow claude,codex\n  crux node join --background",
	}
	flags := command.Flags()
	flags.BoolVarP(&background, "background", "d", false, "return once the node has started, and restart it after a crash")
	flags.StringSliceVar(&fromFlags.Limits.Allow, "allow", nil, "the `PLUGINS` that the hub may run here")
	flags.StringVar((*string)(&fromFlags.Limits.MaxPermission), "max-permission", string(types.PermissionStandard),
		"the widest `TIER` that an agent may have here")
	flags.BoolVar(&fromFlags.Limits.AcceptConnectors, "accept-connectors", false,
		"accept Lua scripts from the hub, which can run any program")
	flags.StringArrayVar(&fromFlags.Limits.AllowArgs, "allow-arg", nil,
		"a `WORD` that an agent's args may hold; repeat it for more")
	flags.StringSliceVar(&fromFlags.Limits.AllowEnv, "allow-env", nil,
		"the `NAMES` of the variables that an agent's env may set, unset or expand")
	flags.StringArrayVar(&fromFlags.Limits.AllowSettings, "allow-setting", nil,
		"a `KEY=VALUE` that an agent may have, such as 'command=opencode acp'; repeat it for more")
	flags.StringVar(&fromFlags.Creds, "creds", "", "the `FILE` of this node's credentials for your own NATS servers")
	flags.StringVar(&fromFlags.URL, "url", "", "reach the hub at `URL`, not at the token's address")
	completeFlag(command, "allow", a.pluginNames)
	completeFlag(command, "max-permission", fixedChoices(permissions...))
	applyChangedFlags := func(m *node.Membership) {
		for flag, apply := range map[string]func(){
			"allow":             func() { m.Limits.Allow = fromFlags.Limits.Allow },
			"max-permission":    func() { m.Limits.MaxPermission = fromFlags.Limits.MaxPermission },
			"accept-connectors": func() { m.Limits.AcceptConnectors = fromFlags.Limits.AcceptConnectors },
			"allow-arg":         func() { m.Limits.AllowArgs = fromFlags.Limits.AllowArgs },
			"allow-env":         func() { m.Limits.AllowEnv = fromFlags.Limits.AllowEnv },
			"allow-setting":     func() { m.Limits.AllowSettings = fromFlags.Limits.AllowSettings },
			"creds":             func() { m.Creds, _ = filepath.Abs(fromFlags.Creds) },
			"url":               func() { m.URL = fromFlags.URL },
		} {
			if flags.Changed(flag) {
				apply()
			}
		}
	}
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		options := node.Options{Version: version(), Adjust: applyChangedFlags}
		if len(args) > 0 {
			options.Token = args[0]
		}
		if options.Project, err = node.FindProject(a.dir); err != nil {
			return err
		}
		if background {
			return a.startNode(command.Context(), options)
		}
		if options.Monitor, err = daemon.OpenLink(); err != nil {
			return err
		}
		ctx, stop := proc.NotifyContext(command.Context(), os.Interrupt, syscall.SIGHUP)
		defer stop()
		return node.Run(ctx, options)
	}
	return command
}

func (a *app) startNode(ctx context.Context, options node.Options) error {
	team, err := node.Start(ctx, options)
	if err != nil {
		return err
	}
	printNote("node %s runs in the background, until `crux down`; its log is %s", team.Node, options.Project.LogFile())
	if a.json {
		return printJSON(team)
	}
	printNodes(team.Nodes)
	return nil
}
