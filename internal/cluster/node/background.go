package node

import (
	"context"
	"errors"
	"slices"
	"time"

	"crux/internal"
	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/daemon"
	"crux/internal/project"
)

// deletionInterval is how often a node checks that its folder still exists.
const deletionInterval = 5 * time.Second

// Start joins the hub, and then runs the node in the background, where it comes back after a crash.
// It returns the node's status once it is online, or has tried to reach the hub for a few seconds.
func Start(ctx context.Context, options Options) (api.Team, error) {
	// Joining here keeps the token out of the arguments of a process that may run for weeks.
	_, lock, err := claimAndJoin(ctx, options)
	if err != nil {
		return api.Team{}, err
	}
	p := options.Project
	p.ClearFailure()
	_ = lock.Close() // it holds no data that matters
	exited, err := daemon.Spawn(p, "-C", string(p), "node", "join")
	if err != nil {
		return api.Team{}, err
	}
	client := api.NewClient(p)
	client.IsImpatient = true
	deadline := time.Now().Add(transport.LeaseTimeout)
	for internal.Sleep(ctx, 20*time.Millisecond) {
		team, err := api.Status.Do(ctx, client, api.StatusRequest{})
		isOnline := slices.ContainsFunc(team.Nodes, func(self api.Node) bool { return self.State == api.NodeOnline })
		if err == nil && (isOnline || time.Now().After(deadline)) {
			return team, nil
		}
		select {
		case err := <-exited:
			if failure := p.Failure(); failure != "" {
				return api.Team{}, errors.New(failure)
			}
			return api.Team{}, err
		default:
		}
	}
	return api.Team{}, ctx.Err()
}

// stopOnDeletion calls stop if the node's folder is deleted, since no `crux down` could find the node then.
func stopOnDeletion(ctx context.Context, lock *project.Lock, stop func()) {
	for internal.Sleep(ctx, deletionInterval) {
		if lock.IsProjectDeleted() {
			stop()
		}
	}
}

// stayDown keeps a node that the hub has refused from being started again, and leaves the reason for `crux status`.
func (n *node) stayDown(refusal error) {
	if n.monitor.IsBackground() {
		n.project.SetFailure("the node has stopped: " + refusal.Error())
		n.project.DismissMonitor()
	}
}
