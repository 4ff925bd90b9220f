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
	about      transport.About
	host       pane.Host
	conn       *transport.Conn
	link       *transport.Link
	news       *transport.Outbox[transport.News]
	bench      bench
	// run names this process to the hub.
	run string
	// runners counts those that have yet to stop.
	runners sync.WaitGroup

	mu sync.Mutex
	// config is the node's own team file, of which the plugins and worktrees count.
	config *config.Applied
	// term is "" while the hub is out of reach, and renewed is when its lease was last written.
	term    string
	renewed time.Time
	// hired says that the hub has sent the team in this term.
	hired  bool
	agents map[string]*agent
	// team names all whose panes may stay, those still to be hired too.
	team     []string
	stopping bool
}

// Run serves the hub until ctx ends or the hub refuses the node, and then stops its agents.
func Run(ctx context.Context, options Options) (err error) {
	p := options.Project
	n := &node{project: p, run: rand.Text(), agents: map[string]*agent{}}
	if n.membership, err = options.membership(); err != nil {
		return err
	}
	n.limits = n.membership.Limits
	n.about = transport.About{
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
	if n.conn, err = transport.Connect(m.Address, transport.Login{Node: m.Node, Secret: m.Secret, Creds: m.Creds, Persist: true}); err != nil {
		return err
	}
	defer n.conn.Close()
	if n.link, err = n.conn.Open(m.Node, transport.Node); err != nil {
		return errors.New(transport.Revoked(m.Node))
	}
	linked, unlink := context.WithCancel(context.Background())
	defer unlink()
	n.news = transport.Send[transport.News](linked, n.link)
	n.reloadConfig(false) // stores it, with the live part of what was saved while no node ran
	transport.Roll.Handle(n.link, n.answerRoll)
	n.serveConnectors(n.link)
	n.serveTasks(n.link)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server, err := n.listen(stop)
	if err != nil {
		return err
	}
	defer server.Close()
	go transport.Receive(linked, n.link, n.obey)
	go n.watchConfig(linked)

	log.Printf("node %s of %s, as process %d in %s; Ctrl-C stops it and its agents", m.Node, m.Team, os.Getpid(), n.project)
	// The lease is kept while the agents stop, so that the hub hears how their turns ended.
	attending, leave := context.WithCancel(context.Background())
	left := make(chan error, 1)
	go func() { left <- n.attend(attending) }()
	select {
	case err = <-left:
		left <- nil
	case <-ctx.Done():
	}
	n.stop()
	parting, cancel := context.WithTimeout(linked, 2*time.Second)
	defer cancel()
	if n.inReach() {
		n.news.Flush(parting)
	}
	leave()
	<-left
	n.link.Close()
	n.host.Tmux.Close()
	_ = server.Close() // or it would bring the runtime folder back
	log.Print("stopped")
	return errors.Join(err, n.endConfig(context.Cause(ctx)), pane.Clean(n.project))
}

// stop ends every agent, and hires no more.
func (n *node) stop() {
	defer time.AfterFunc(stopTimeout, n.host.Tmux.Close).Stop()
	n.mu.Lock()
	n.stopping = true
	for _, a := range n.agents {
		n.dismiss(a, "the end of its node")
	}
	n.mu.Unlock()
	n.runners.Wait()
}
