package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/connector/catalog"
	"crux/internal/pluginloader"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

// addCompletion adds cobra's completion command, and gives it an example as every other command has.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	completion.Example = "  source <(crux completion bash)\n  crux completion fish | source"
}

// completionContext keeps a supervisor that does not answer from blocking the user's shell.
func completionContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), time.Second)
}

// knownAgents returns the running team's agents, or else those in the team file.
func (a *app) knownAgents() (agents []api.Agent) {
	ctx, cancel := completionContext()
	defer cancel()
	if team, err := call(ctx, a, api.Status, api.StatusRequest{}); err == nil {
		return team.Agents
	}
	if cfg, err := a.loadConfig(); err == nil {
		for _, agent := range cfg.Agents {
			agents = append(agents, api.Agent{
				Name: agent.Name, Role: agent.Role, Plugin: agent.Plugin, Node: agent.Node, Intercept: agent.Intercept,
			})
		}
	}
	return agents
}

func (a *app) agentNames() (names []string) {
	for _, agent := range a.knownAgents() {
		names = append(names, agent.Name)
	}
	return names
}

func (a *app) addresses() []string {
	addresses := []string{"@all"}
	for _, agent := range a.knownAgents() {
		addresses = append(addresses, agent.Name, agent.Role, "@"+agent.Role)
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
	ctx, cancel := completionContext()
	defer cancel()
	messages, _ := call(ctx, a, api.Messages, types.MessageFilter{Last: 20}) // without a team, nothing is offered
	for _, m := range messages {
		ids = append(ids, cobra.CompletionWithDesc(m.ID, string(m.Status)+": "+format.OneLine(m.Text, 40)))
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
	_ = command.RegisterFlagCompletionFunc(flag, // fails only for an unknown flag
		func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return choices(), cobra.ShellCompDirectiveNoFileComp
		})
}

func fixedChoices(choices ...string) func() []string { return func() []string { return choices } }

func (a *app) approvalIDs() (ids []string) {
	ctx, cancel := completionContext()
	defer cancel()
	approvals, _ := call(ctx, a, api.Approvals, api.None{}) // without a team, nothing is offered
	for _, approval := range approvals {
		ids = append(ids, cobra.CompletionWithDesc(approval.ID, approval.Agent+": "+format.OneLine(approval.Summary, 60)))
	}
	return ids
}

func (a *app) taskIDs() (ids []string) {
	ctx, cancel := completionContext()
	defer cancel()
	tasks, _, _ := a.readTasks(ctx) // without a team, nothing is offered
	for _, task := range tasks {
		ids = append(ids, cobra.CompletionWithDesc(task.ID, string(task.Status)+": "+format.OneLine(format.TaskTitle(task), 40)))
	}
	return ids
}

// nodeNames returns the running team's nodes, or else those in the team file.
func (a *app) nodeNames() (names []string) {
	ctx, cancel := completionContext()
	defer cancel()
	team, _ := call(ctx, a, api.Status, api.StatusRequest{}) // without a team, nothing is offered
	for _, node := range team.Nodes {
		names = append(names, node.Name)
	}
	for _, agent := range a.knownAgents() {
		if agent.Node != "" {
			names = append(names, agent.Node)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// completeConnectors completes a first argument that names a connector.
func (a *app) completeConnectors(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completeFirstArg(func() []string { return catalog.Names(a.projectRoot()) })(command, args, typed)
}

func (a *app) allConnectorNames() (names []string) {
	scripts, _ := catalog.List(a.projectRoot()) // the scripts that could be read are still offered
	for _, script := range scripts {
		names = append(names, script.ShortName)
	}
	return slices.Compact(names)
}
