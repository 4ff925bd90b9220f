package main

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"crux/internal/cluster/node"
	"crux/internal/proc"
	"crux/pkg/types"
)

func (a *app) nodeJoinCommand() *cobra.Command {
	var given node.Membership
	command := &cobra.Command{
		Use: "join [TOKEN]", Args: cobra.MaximumNArgs(1),
		Short: "Run a hub's agents on this machine",
		Long: "Stays in the foreground and logs what it runs. The hub can then start the allowed plugins in\n" +
			"this folder, as you, and give them any prompt. The limits are stored: a later `crux node join`\n" +
			"reconnects with them, and a flag replaces its own. Ctrl-C stops the node's agents.",
		Example: "  crux node join crux1.eyJ0… --allow claude,codex\n  crux node join",
	}
	flags := command.Flags()
	flags.StringSliceVar(&given.Limits.Allow, "allow", nil, "the `PLUGINS` that the hub may run here")
	flags.StringVar((*string)(&given.Limits.MaxPermission), "max-permission", string(types.PermissionStandard), "the widest `TIER` that an agent may have here")
	flags.BoolVar(&given.Limits.AcceptConnectors, "accept-connectors", false, "take Lua scripts from the hub, which can run any program")
	flags.StringArrayVar(&given.Limits.AllowArgs, "allow-arg", nil, "a `WORD` that an agent's args may hold; repeat it for more")
	flags.StringSliceVar(&given.Limits.AllowEnv, "allow-env", nil, "the `NAMES` of the variables that an agent's env may set, unset or expand")
	flags.StringArrayVar(&given.Limits.AllowSettings, "allow-setting", nil, "a `KEY=VALUE` that an agent may have, such as 'command=opencode acp'; repeat it for more")
	flags.StringVar(&given.Creds, "creds", "", "the `FILE` of this node's credentials for your own NATS servers")
	flags.StringVar(&given.URL, "url", "", "reach the hub at `URL`, not at the token's address")
	completeFlag(command, "allow", a.pluginNames)
	completeFlag(command, "max-permission", fixedChoices(permissions...))
	adjust := func(m *node.Membership) {
		for flag, apply := range map[string]func(){
			"allow":             func() { m.Limits.Allow = given.Limits.Allow },
			"max-permission":    func() { m.Limits.MaxPermission = given.Limits.MaxPermission },
			"accept-connectors": func() { m.Limits.AcceptConnectors = given.Limits.AcceptConnectors },
			"allow-arg":         func() { m.Limits.AllowArgs = given.Limits.AllowArgs },
			"allow-env":         func() { m.Limits.AllowEnv = given.Limits.AllowEnv },
			"allow-setting":     func() { m.Limits.AllowSettings = given.Limits.AllowSettings },
			"creds":             func() { m.Creds, _ = filepath.Abs(given.Creds) },
			"url":               func() { m.URL = given.URL },
		} {
			if flags.Changed(flag) {
				apply()
			}
		}
	}
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		options := node.Options{Version: version(), Adjust: adjust}
		if len(args) > 0 {
			options.Token = args[0]
		}
		if options.Project, err = node.FindProject(a.dir); err != nil {
			return err
		}
		ctx, stop := proc.UntilSignal(command.Context(), os.Interrupt, syscall.SIGHUP)
		defer stop()
		return node.Run(ctx, options)
	}
	return command
}
