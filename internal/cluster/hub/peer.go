package hub

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/runner"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// startupGrace is how long a new hub waits for its nodes before it shows them as offline.
const startupGrace = 3 * time.Second

// Peer is one node, as the hub knows it.
type Peer struct {
	hub       *Hub
	name      string
	link      *transport.Link
	orders    *transport.Outbox[transport.Order]
	callbacks *callQueue

	scripts sentScripts

	// membershipMu is held while the node's membership changes. It also guards stopWatching.
	membershipMu sync.Mutex
	stopWatching func()

	mu sync.Mutex
	// lease is the last one that was seen.
	lease transport.Lease
	// isOnline is set once the node has confirmed its term and was sent its team.
	isOnline bool
	// isExpected is set during startupGrace, until the node is online.
	isExpected bool
	// since is when isOnline last changed.
	since time.Time
	// refusal is why the node was last refused, and linkError why the hub cannot watch its lease.
	refusal, linkError string
	// nextOnline is closed when the node comes online, and replaced when it goes offline.
	nextOnline chan struct{}
	agents     map[string]*remoteRunner
	// recalled holds the jobs that were taken back and whose final reports are not stored yet, by message id.
	recalled map[string]runner.Job
	// running is the node's part of Running.
	running map[string]runner.Request
	// lastMessageID is the id of the last message in the node's stream of events.
	lastMessageID string
	// replies holds a channel for each Inspect and Answer in progress, by Order.ReplyID. The ids
	// start at a random number, since the stream may still hold a reply to the previous hub.
	replies     map[int]chan *transport.Reply
	lastReplyID int
}

func newPeer(h *Hub, name string) *Peer {
	p := &Peer{
		hub: h, name: name, stopWatching: func() {}, since: time.Now(), callbacks: newCallQueue(),
		nextOnline: make(chan struct{}), agents: map[string]*remoteRunner{},
		replies: map[int]chan *transport.Reply{}, lastReplyID: rand.IntN(1 << 30),
		recalled: map[string]runner.Job{}, running: map[string]runner.Request{},
	}
	p.membershipMu.Lock() // a hello may arrive at once
	defer p.membershipMu.Unlock()
	_, _ = h.conn.Open(name, transport.Hub, p.setUpLink) // it fails only on a closed connection, which watchLease reports
	go p.callbacks.run(h.ctx)
	if p.hasJoined() && h.ctx.Err() == nil {
		p.isExpected = true
		time.AfterFunc(startupGrace, func() { p.update(func() { p.isExpected = false }) })
		p.startWatching()
	}
	return p
}

// hasJoined reports that a machine has joined under this name, and was not revoked.
func (p *Peer) hasJoined() bool { return p.hub.members.get(p.name).hasJoined() }

// setUpLink keeps the node's link, and registers the handlers for its calls.
func (p *Peer) setUpLink(l *transport.Link) {
	h := p.hub
	name := p.name
	p.link = l
	p.orders = transport.NewOutbox[transport.Order](h.ctx, l)
	l.AcceptTransfers(h.Project.State("hub", "transfers", name), p.hasJoined)
	transport.Hello.Handle(l, p.handleHello)
	transport.Forward.Handle(l, func(ctx context.Context, request transport.APIRequest) (transport.APIResponse, error) {
		if !p.hasJoined() {
			return transport.APIResponse{}, errors.New(transport.RevokedMessage(name))
		}
		return h.ServeAPI(ctx, name, request), ctx.Err()
	})
	transport.Fetch.Handle(l, func(ctx context.Context, request transport.FetchRequest) (worktree.Transfer, error) {
		if !p.hasJoined() {
			return worktree.Transfer{}, errors.New(transport.RevokedMessage(name))
		}
		return h.SendCommits(ctx, name, l, request)
	})
}

// Link returns the link to the node, or an error if that is not online.
func (p *Peer) Link() (*transport.Link, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.isOnline {
		return nil, errors.New(p.offlineReason())
	}
	return p.link, nil
}

// Await waits until the node is online, and returns the link to it.
func (p *Peer) Await(ctx context.Context) (*transport.Link, error) {
	p.mu.Lock()
	online := p.nextOnline
	p.mu.Unlock()
	select {
	case <-online:
		return p.link, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// update runs apply under mu, and then tells the node's agents and the supervisor of the new state.
func (p *Peer) update(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	apply()
	if !p.isOnline {
		for _, r := range p.agents {
			r.handleOffline()
		}
	}
	p.callbacks.add(p.hub.OnChange)
}

func (p *Peer) publishState() { p.update(func() {}) }

// setOffline marks the node as offline, and fails the calls in progress. The caller holds mu.
func (p *Peer) setOffline() {
	if !p.isOnline {
		return
	}
	log.Printf("node %s is offline", p.name)
	p.isOnline = false
	p.since = time.Now()
	p.nextOnline = make(chan struct{})
	p.link.AbortCalls()
	p.giveBack(p.orders.Withdraw(func(order transport.Order) bool { return order.Term != "" }))
	for _, replies := range p.replies {
		close(replies)
	}
	clear(p.replies)
}

// state returns the node's state, and a phrase that explains it after the node's name. The caller holds mu.
func (p *Peer) state() (api.NodeState, string) {
	record := p.hub.members.get(p.name)
	state := api.NodeOffline
	detail := "is offline"
	invite := "; `crux node invite " + p.name + "` prints a token for it"
	switch {
	case p.isOnline:
		return api.NodeOnline, ""
	case record.hasJoined():
	case record.isInvited():
		state = api.NodeInvited
		detail = "is invited, and has not joined yet"
	case record.Invitation != "":
		return api.NodeUnknown, "has an invitation that has expired" + invite
	case p.hub.members.has(p.name):
		return api.NodeUnknown, "was revoked" + invite
	default:
		return api.NodeUnknown, "has not joined" + invite
	}
	if p.refusal != "" {
		detail = "was refused: " + p.refusal
	} else if p.linkError != "" {
		detail += "; NATS reports: " + p.linkError
	}
	return state, detail
}

func (p *Peer) offlineReason() string {
	_, detail := p.state()
	return fmt.Sprintf("node %s %s", p.name, detail)
}

func (p *Peer) describe() api.Node {
	p.mu.Lock()
	defer p.mu.Unlock()
	info := p.hub.members.get(p.name).Info
	node := api.Node{
		Name: p.name, Since: p.since, Agents: []string{},
		Version: types.StripControls(info.Version), Platform: types.StripControls(info.Platform), Allow: append([]string{}, info.Allow...),
		MaxPermission: string(info.MaxPermission), AcceptConnectors: info.AcceptConnectors,
	}
	node.State, _ = p.state()
	if !p.isOnline {
		node.Detail = p.offlineReason()
	}
	for _, r := range p.sortedAgents() {
		node.Agents = append(node.Agents, r.spec.Agent.Name)
	}
	return node
}

// sortedAgents returns the node's agents in the team's order. The caller holds mu.
func (p *Peer) sortedAgents() []*remoteRunner {
	return slices.SortedFunc(maps.Values(p.agents), func(a, b *remoteRunner) int { return a.spec.Position - b.spec.Position })
}
