package main

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/project"
)

// app holds the flags that every command takes.
type app struct {
	dir           string
	json, noInput bool
}

func (a *app) client() (*api.Client, error) {
	p, err := a.project()
	if err != nil {
		return nil, err
	}
	client := api.NewClient(p)
	client.OnLost = func() { printNote("the supervisor went away; waiting for `crux up`") }
	return client, nil
}

// call makes one call to the team's supervisor.
func call[In, Out any](ctx context.Context, a *app, c api.Call[In, Out], in In) (out Out, err error) {
	client, err := a.client()
	if err != nil {
		return out, err
	}
	return c.Do(ctx, client, in)
}

// agentClient returns a client for the team of the agent that this process runs in, or nil.
func agentClient() *api.Client {
	if client := api.NewClient(project.OfAgent()); client.Token != "" && client.Project != "" {
		return client
	}
	return nil
}

// callNode makes a call that the supervisor passes on to a node.
func callNode[Out any](ctx context.Context, a *app, c api.Call[api.NodeRequest, json.RawMessage], request api.NodeRequest) (out Out, err error) {
	answer, err := call(ctx, a, c, request)
	if err == nil {
		err = json.Unmarshal(answer, &out)
	}
	return out, err
}

// withSubcommands makes an unknown subcommand bad usage, where cobra would print help.
func withSubcommands(command *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(subcommands...)
	return command
}
