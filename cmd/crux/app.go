package main

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/project"
	"crux/internal/task"
)

// runFunc is the body of a command.
type runFunc = func(command *cobra.Command, args []string) error

// app holds the flags that every command takes.
type app struct {
	dir           string
	json, noInput bool
}

// resolvePath makes a relative path start at the folder of -C.
func (a *app) resolvePath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.dir, path)
}

// client returns a client for the team's supervisor, which need not be running.
func (a *app) client() (*api.Client, error) {
	p, err := a.project()
	if err != nil {
		return nil, err
	}
	client := api.NewClient(p)
	client.OnLost = func(reason error) { printNote("%v", reason) }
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

// callOrRead is call, except that with the team down it gets the answer from read.
func callOrRead[In, Out any](
	ctx context.Context, a *app, c api.Call[In, Out], in In, read func(project.Project) (Out, error),
) (out Out, err error) {
	client, err := a.client()
	if err != nil {
		return out, err
	}
	out, callErr := c.Do(ctx, client, in)
	if !errors.Is(callErr, api.ErrNoSupervisor) {
		return out, callErr
	}
	out, err = read(client.Project)
	if errors.Is(err, task.ErrNoStore) { // "the team is not running" is the more useful error
		return out, callErr
	}
	return out, err
}

// isAgent reports whether the command was run by one of the team's agents, and not by the user.
func isAgent(client *api.Client) bool { return client.Token != "" }

// agentClient returns a client for the team of the agent that this process runs in, or nil.
func agentClient() *api.Client {
	client := api.NewClient(project.OfAgent())
	if isAgent(client) && client.Project != "" {
		return client
	}
	return nil
}

// callNode makes a call that the supervisor passes on to a node.
func callNode[Out any](
	ctx context.Context, a *app, c api.Call[api.NodeRequest, json.RawMessage], request api.NodeRequest,
) (out Out, err error) {
	answer, err := call(ctx, a, c, request)
	if err != nil {
		return out, err
	}
	err = json.Unmarshal(answer, &out)
	return out, err
}

// withSubcommands adds subcommands to a command that does nothing itself. An unknown subcommand is then
// a usage error, where cobra would only print the help.
func withSubcommands(command *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(subcommands...)
	return command
}
