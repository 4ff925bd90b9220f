// Package node is `crux node join`. It runs a hub's agents on this machine, within the limits
// that the machine's user has set. It uses the same runners as a supervisor, and has no router.
//
// Start reading at Run. orders.go handles what the hub sends, agents.go manages
// the runners, and limits.go decides what the hub may run. background.go is for --background.
package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"sync"
	"time"

	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/daemon"
	"crux/internal/project"
	"crux/internal/runner/local"
	"crux/internal/runner/pane"
	"crux/internal/task/worktree"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// Options says how to run a node.
type Options struct {
	Project project.Project
	Version string
	// Token is an invitation. It is "" for a node that has joined before.
	Token string
	// Adjust applies the user's flags to the stored membership.
	Adjust func(*Membership)
	// Monitor leads to the process that starts the node again after a crash, if there is one.
	Monitor daemon.Link
}

type node struct {
	project    project.Project
	limits     Limits
	membership Membership
	info       transport.NodeInfo
	host       local.Host
	conn       *transport.Conn
	link       *transport.Link
	events     *transport.Outbox[transport.EventBatch]
	workspace  workspace
	monitor    daemon.Link
	// instance is a random id of this process, by which the hub tells it from an earlier one.
	instance string
	// runners counts the runners that have not stopped yet, and the teardowns that follow them.
	runners sync.WaitGroup

	mu sync.Mutex
	// config is the node's own team file. Its agents are not run; it defines plugins and worktree settings.
	config *config.Applied
	// term is the id of the lease's current term, or "" while the hub is unreachable.
	term      string
	renewedAt time.Time
	// hasTeam is set once the hub has sent the team in this term.
	hasTeam bool
	agents  map[string]*agent
	// team lists the agents whose panes must not be swept away, including those not started yet.
	team       []types.AgentConfig
	isStopping bool
}

// Run serves the hub until ctx ends or the hub refuses the node, and then stops its agents.
func Run(ctx context.Context, options Options) error {
	n, lock, err := claimAndJoin(ctx, options)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := n.monitor.CheckWanted(n.project); err != nil {
		return err
	}
	if n.host, err = local.Open(n.project, n.membership.Team); err != nil {
		return err
	}
	defer n.host.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go stopOnDeletion(ctx, lock, stop)
	return n.serve(ctx)
}

// claimAndJoin takes the folder's lock, and stores the membership.
func claimAndJoin(ctx context.Context, options Options) (n *node, lock *project.Lock, err error) {
	p := options.Project
	n = &node{project: p, monitor: options.Monitor, instance: rand.Text(), agents: map[string]*agent{}}
	if n.membership, err = options.membership(); err != nil {
		return nil, nil, err
	}
	n.limits = n.membership.Limits
	n.info = transport.NodeInfo{
		Version: options.Version, Protocol: transport.Protocol, Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Allow: n.limits.Allow, MaxPermission: n.limits.tier(), AcceptConnectors: n.limits.AcceptConnectors,
	}
	// Check everything that can fail before using up the token.
	if _, err := tmux.Version(); err != nil {
		return nil, nil, err
	}
	if n.config, err = resumeConfig(p); err != nil {
		return nil, nil, err
	}
	lock, err = pane.Claim(p)
	if errors.Is(err, project.ErrLocked) {
		return nil, nil, fmt.Errorf("a node or a team is running in %s already: %w; use another folder", p, err)
	}
	if err != nil {
		return nil, nil, err
	}
	if err := n.join(ctx, options.Token); err != nil {
		return nil, nil, errors.Join(err, lock.Close())
	}
	return n, lock, nil
}

func (n *node) serve(ctx context.Context) (err error) {
	m := n.membership
	login := transport.Login{Node: m.Node, Secret: m.Secret, Creds: m.Creds, KeepTrying: true}
	if n.conn, err = transport.Connect(m.Address, login); err != nil {
		return err
	}
	defer n.conn.Close()
	if n.link, err = n.conn.Open(m.Node, transport.Node); err != nil {
		err = errors.New(transport.RevokedMessage(m.Node))
		n.stayDown(err)
		return err
	}
	n.link.AcceptTransfers(n.project.State("transfers"), func() bool { return true })
	linkCtx, closeLink := context.WithCancel(context.Background())
	defer closeLink()
	n.events = transport.NewOutbox[transport.EventBatch](linkCtx, n.link)
	n.reloadConfig(false) // stores the config, with the live changes that were saved while no node ran
	transport.CheckTerm.Handle(n.link, n.handleCheckTerm)
	n.serveConnectors(n.link)
	n.serveTasks(n.link)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server, err := n.listen(stop)
	if err != nil {
		return err
	}
	defer server.Close()
	n.monitor.Started(n.project, daemon.Settings{})
	go transport.Receive(linkCtx, n.link, n.handleOrders)
	go n.watchConfig(linkCtx)

	stopWith := "Ctrl-C"
	if n.monitor.IsBackground() {
		stopWith = "`crux down`"
	}
	log.Printf("node %s of %s, as process %d in %s; %s stops it and its agents", m.Node, m.Team, os.Getpid(), n.project, stopWith)
	// Keep the lease while the agents stop, so that the hub learns how their turns ended.
	leaseCtx, releaseLease := context.WithCancel(context.Background())
	leaseEnded := make(chan error, 1)
	go func() { leaseEnded <- n.keepLease(leaseCtx) }()
	select {
	case err = <-leaseEnded:
		leaseEnded <- nil // for the receive below
		n.stayDown(err)
	case <-ctx.Done():
		n.project.DismissMonitor() // a kill during the stop is no crash
	}
	n.stop()
	flushCtx, cancel := context.WithTimeout(linkCtx, 2*time.Second)
	defer cancel()
	if n.isOnline() {
		n.events.Flush(flushCtx)
	}
	releaseLease()
	<-leaseEnded
	n.link.Close()
	if err := worktree.TearDownProject(context.Background(), n.project); err != nil {
		log.Print(err)
	}
	n.host.Close()
	_ = server.Close() // an open listener would recreate the runtime folder
	log.Print("stopped")
	return errors.Join(err, n.releaseConfig(context.Cause(ctx)), pane.Clean(n.project))
}

// stop stops every agent and waits for it. The node takes no more orders.
func (n *node) stop() {
	defer n.host.CloseAfterTimeout().Stop()
	n.mu.Lock()
	n.isStopping = true
	for _, a := range n.agents {
		n.removeAgent(a, "the end of its node")
	}
	n.mu.Unlock()
	n.runners.Wait()
}
