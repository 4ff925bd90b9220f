// Package node runs a hub's agents on this machine, within the limits that its user
// set at joining. It hosts the same runners as a supervisor, and no router.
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
	"crux/internal/project"
	"crux/internal/runner/pane"
	"crux/internal/tmux"
)

// stopTimeout is how long runners get to stop, before tmux is taken from under them.
const stopTimeout = 8 * time.Second

// Options says how to run a node.
type Options struct {
	Project project.Project
	Version string
	// Token is an invitation; without one, the node has joined before.
	Token string
	// Adjust applies the user's flags to what is stored.
	Adjust func(*Membership)
}

type node struct {
	project    project.Project
	limits     Limits
	membership Membership
	info       transport.NodeInfo
	host       pane.Host
	conn       *transport.Conn
	link       *transport.Link
	events     *transport.Outbox[transport.EventBatch]
	workspace  workspace
	// instance names this process to the hub.
	instance string
	// runners counts those that have yet to stop.
	runners sync.WaitGroup

	mu sync.Mutex
	// config is the node's own team file, of which the plugins and worktrees count.
	config *config.Applied
	// term is "" while the hub is out of reach, and renewed is when its lease was last written.
	term      string
	renewedAt time.Time
	// hasTeam says that the hub has sent the team in this term.
	hasTeam bool
	agents  map[string]*agent
	// team names all whose panes may stay, those still to be hired too.
	team       []string
	isStopping bool
}

// Run serves the hub until ctx ends or the hub refuses the node, and then stops its agents.
func Run(ctx context.Context, options Options) (err error) {
	p := options.Project
	n := &node{project: p, instance: rand.Text(), agents: map[string]*agent{}}
	if n.membership, err = options.membership(); err != nil {
		return err
	}
	n.limits = n.membership.Limits
	n.info = transport.NodeInfo{
		Version: options.Version, Protocol: transport.Protocol, Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Allow: n.limits.Allow, MaxPermission: n.limits.tier(), AcceptConnectors: n.limits.AcceptConnectors,
	}
	// All that can fail comes before the token is spent.
	if _, err := tmux.Version(); err != nil {
		return err
	}
	if n.config, err = resumeConfig(p); err != nil {
		return err
	}
	lock, err := pane.Claim(p)
	if errors.Is(err, project.ErrLocked) {
		return fmt.Errorf("a node or a team is running in %s already: %w; use another folder", p, err)
	} else if err != nil {
		return err
	}
	defer lock.Close()
	if err := n.join(ctx, options.Token); err != nil {
		return err
	}
	if n.host, err = pane.NewHost(p, n.membership.Team); err != nil {
		return err
	}
	defer n.host.Tmux.Close()
	return n.serve(ctx)
}

func (n *node) serve(ctx context.Context) (err error) {
	m := n.membership
	if n.conn, err = transport.Connect(m.Address, transport.Login{Node: m.Node, Secret: m.Secret, Creds: m.Creds, KeepTrying: true}); err != nil {
		return err
	}
	defer n.conn.Close()
	if n.link, err = n.conn.Open(m.Node, transport.Node); err != nil {
		return errors.New(transport.RevokedMessage(m.Node))
	}
	linkCtx, closeLink := context.WithCancel(context.Background())
	defer closeLink()
	n.events = transport.NewOutbox[transport.EventBatch](linkCtx, n.link)
	n.reloadConfig(false) // stores it, with the live part of what was saved while no node ran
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
	go transport.Receive(linkCtx, n.link, n.handleOrders)
	go n.watchConfig(linkCtx)

	log.Printf("node %s of %s, as process %d in %s; Ctrl-C stops it and its agents", m.Node, m.Team, os.Getpid(), n.project)
	// The lease is kept while the agents stop, so that the hub hears how their turns ended.
	leaseCtx, releaseLease := context.WithCancel(context.Background())
	leaseEnded := make(chan error, 1)
	go func() { leaseEnded <- n.keepLease(leaseCtx) }()
	select {
	case err = <-leaseEnded:
		leaseEnded <- nil
	case <-ctx.Done():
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
	n.host.Tmux.Close()
	_ = server.Close() // or it would bring the runtime folder back
	log.Print("stopped")
	return errors.Join(err, n.releaseConfig(context.Cause(ctx)), pane.Clean(n.project))
}

// stop ends every agent, and hires no more.
func (n *node) stop() {
	defer time.AfterFunc(stopTimeout, n.host.Tmux.Close).Stop()
	n.mu.Lock()
	n.isStopping = true
	for _, a := range n.agents {
		n.removeAgent(a, "the end of its node")
	}
	n.mu.Unlock()
	n.runners.Wait()
}
