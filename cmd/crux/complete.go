package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/pluginloader"
	"crux/pkg/types"
)

// addCompletion adds cobra's own command, with examples like every other.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	completion.Example = "  source <(crux completion bash)\n  crux completion fish | source"
}

// knownAgents returns the running team's agents, or else those in the team file.
func (a *app) knownAgents() (members []api.Agent) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if team, err := call(ctx, a, api.Status, api.StatusRequest{}); err == nil {
		return team.Agents
	}
	if cfg, err := a.loadConfig(); err == nil {
		for _, agent := range cfg.Agents {
			members = append(members, api.Agent{Name: agent.Name, Role: agent.Role, Plugin: agent.Plugin, Node: agent.Node, Intercept: agent.Intercept})
		}
	}
	return members
}

func (a *app) agentNames() (names []string) {
	for _, member := range a.knownAgents() {
		names = append(names, member.Name)
	}
	return names
}

func (a *app) addresses() []string {
	addresses := []string{"@all"}
	for _, member := range a.knownAgents() {
		addresses = append(addresses, member.Name, member.Role, "@"+member.Role)
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

func (a *app) pluginNames() []string {
	names := pluginloader.Adapters()
	if cfg, err := a.loadConfig(); err == nil {
		for name := range cfg.Plugins {
			names = append(names, name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func (a *app) messageIDs() (ids []string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	messages, _ := call(ctx, a, api.Messages, types.MessageFilter{Last: 20}) // with no team there are none
	for _, m := range messages {
		ids = append(ids, cobra.CompletionWithDesc(m.ID, string(m.Status)+": "+oneLine(m.Text, 40)))
	}
	return ids
}

// completeFirstArg completes a command's first argument, and no other.
func completeFirstArg(choices func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return choices(), cobra.ShellCompDirectiveNoFileComp
	}
}

func completeFlag(command *cobra.Command, flag string, choices func() []string) {
	_ = command.RegisterFlagCompletionFunc(flag, // it fails only for a flag that does not exist
		func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return choices(), cobra.ShellCompDirectiveNoFileComp
		})
}

func fixedChoices(choices ...string) func() []string { return func() []string { return choices } }
