package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
	"crux/supervisor"
)

// stopResult is what `crux down --json` prints.
type stopResult struct {
	// Stopped is true if the team was running, and all of it has stopped.
	Stopped   bool            `json:"stopped"`
	Unreached []unreachedNode `json:"unreached,omitempty"`
}

// unreachedNode has the agents that may still be running on a node.
type unreachedNode struct {
	Node   string   `json:"node"`
	Agents []string `json:"agents"`
}

func (a *app) downCommand() *cobra.Command {
	return &cobra.Command{
		Use: "down", Aliases: []string{"stop"}, Args: cobra.NoArgs,
		Short: "Stop the supervisor and every process that it started",
		Long: "Stops the team. Queued messages stay for the next `crux up`; a message in the\n" +
			"middle of its turn fails, and is not sent again unless you retry it. If a node is\n" +
			"offline, its agents may keep running: the command names them, and exits with 1.",
		Example: "  crux down",
		RunE: func(command *cobra.Command, _ []string) error {
			client, err := a.client()
			if err != nil {
				return err
			}
			wasRunning, err := supervisor.Stop(command.Context(), client, version())
			if !wasRunning && err != nil {
				return err
			}
			nodes, _, readErr := supervisor.OfflineNodes(client.Project)
			err = errors.Join(err, readErr)
			if len(nodes) > 0 {
				return errors.Join(err, a.reportUnreachedNodes(nodes))
			}
			if err != nil {
				return err
			}
			result := stopResult{Stopped: wasRunning}
			if !wasRunning {
				return a.printResult(result, "The team was not running.")
			}
			return a.printResult(result, "The team has stopped.")
		},
	}
}

// reportUnreachedNodes returns the error of a stop that did not reach all nodes.
func (a *app) reportUnreachedNodes(nodes []api.Node) error {
	var result stopResult
	var details []string
	for _, node := range nodes {
		result.Unreached = append(result.Unreached, unreachedNode{node.Name, node.Agents})
		details = append(details, node.Detail)
	}
	if a.json {
		if err := printJSON(result); err != nil {
			return err
		}
	}
	return fmt.Errorf("the hub is down, but %s. "+
		"Once a node is back, `crux down` stops its agents and `crux up` keeps them running; either collects their replies. "+
		"For one that is gone for good, run `crux up` and `crux node revoke %s`",
		strings.Join(details, "; "), types.ShellWord(nodes[0].Name))
}
