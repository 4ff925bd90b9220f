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

// startupGrace is how long a new hub waits for its nodes before it calls them out of reach.
const startupGrace = 3 * time.Second

// Peer is one node, as the hub knows it.
type Peer struct {
	hub       *Hub
	name      string
	link      *transport.Link
	orders    *transport.Outbox[transport.Order]
	callbacks *callQueue

	scripts sentScripts

	// membershipMu is held while the node's membership changes, and guards unfollow.
	membershipMu sync.Mutex
	stopWatching func()

	mu sync.Mutex
	// lease is the last that was seen. The node is in reach, and has had its team, while online.
	lease    transport.Lease
	isOnline bool
	// isExpected is set during the grace.
	isExpected bool
	since      time.Time
	// refusal is why it was last turned away, and fault why the hub cannot follow it.
	refusal, linkError string
	// nextOnline is closed when it is next online.
	nextOnline chan struct{}
	agents     map[string]*remoteRunner
	// recalled holds, by id, the jobs that were taken back and whose ends are not stored yet.
	recalled map[string]runner.Job
	// running is the node's part of Running.
	running map[string]runner.Request
	// lastMessageID is the id of the last news.
	lastMessageID string
	// replies holds the Inspects and Answers in flight. asked numbers them from
	// anywhere, as the stream may still hold a reply to the hub before this one.
	replies     map[int]chan *transport.Reply
	lastReplyID int
}

func newPeer(h *Hub, name string) *Peer {
	p := &Peer{
		hub: h, name: name, stopWatching: func() {}, since: time.Now(), callbacks: newCallQueue(),
		nextOnline: make(chan struct{}), agents: map[string]*remoteRunner{}, replies: map[int]chan *transport.Reply{}, lastReplyID: rand.IntN(1 << 30),
		recalled: map[string]runner.Job{}, running: map[string]runner.Request{},
	}
	p.membershipMu.Lock() // a greeting may come at once
	defer p.membershipMu.Unlock()
	_, _ = h.conn.Open(name, transport.Hub, p.setUpLink) // on a connection that has given up, Fault says so
	go p.callbacks.run(h.ctx)
	if record, _ := h.members.get(name); record.SecretDigest != "" && h.ctx.Err() == nil {
		p.isExpected = true
		time.AfterFunc(startupGrace, func() { p.update(func() { p.isExpected = false }) })
		p.startWatching()
	}
	return p
}

// setUpLink takes the node's link, and answers its calls.
func (p *Peer) setUpLink(l *transport.Link) {
	h, name := p.hub, p.name
	p.link, p.orders = l, transport.NewOutbox[transport.Order](h.ctx, l)
	transport.Hello.Handle(l, p.handleHello)
	transport.Forward.Handle(l, func(ctx context.Context, request transport.APIRequest) (transport.APIResponse, error) {
		if record, _ := h.members.get(name); record.SecretDigest == "" {
			return transport.APIResponse{}, errors.New(transport.RevokedMessage(name))
		}
		return h.ServeAPI(ctx, name, request), ctx.Err()
	})
	transport.Fetch.Handle(l, func(ctx context.Context, request transport.FetchRequest) (worktree.Parcel, error) {
		if record, _ := h.members.get(name); record.SecretDigest == "" {
			return worktree.Parcel{}, errors.New(transport.RevokedMessage(name))
		}
		return h.SendCommits(ctx, name, l, request)
	})
}

// Link returns the link to the node if it is in reach.
func (p *Peer) Link() (*transport.Link, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.isOnline {
		return nil, errors.New(p.offlineReason())
	}
	return p.link, nil
}

// Await returns the link once the node is in reach.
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

// update applies a change to how the node stands, and tells its agents and the supervisor.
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

// setOffline takes the node for out of reach. The caller holds mu.
func (p *Peer) setOffline() {
	if !p.isOnline {
		return
	}
	log.Printf("node %s is out of reach", p.name)
	p.isOnline = false
	p.since = time.Now()
	p.nextOnline = make(chan struct{})
	p.link.AbortCalls()
	for number, replies := range p.replies {
		close(replies)
		delete(p.replies, number)
	}
}

// state is the node's state, and what a person should know of it. The caller holds mu.
func (p *Peer) state() (api.NodeState, string) {
	record, known := p.hub.members.get(p.name)
	state := api.NodeOffline
	detail := "is out of reach"
	switch invite := "; `crux node invite " + p.name + "` prints a token for it"; {
	case p.isOnline:
		return api.NodeOnline, ""
	case record.SecretDigest != "":
	case record.isInvited():
		state = api.NodeInvited
		detail = "is invited, and has not joined yet"
	case record.Invitation != "":
		return api.NodeUnknown, "has an invitation that has expired" + invite
	case known:
		return api.NodeUnknown, "was revoked" + invite
	default:
		return api.NodeUnknown, "has not joined" + invite
	}
	if p.refusal != "" {
		detail = "was refused: " + p.refusal
	} else if p.linkError != "" {
		detail += ", as NATS says: " + p.linkError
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
	record, _ := p.hub.members.get(p.name)
	about := record.Info
	node := api.Node{
		Name: p.name, Since: p.since, Agents: []string{},
		Version: types.Printable(about.Version), Platform: types.Printable(about.Platform), Allow: append([]string{}, about.Allow...),
		MaxPermission: string(about.MaxPermission), AcceptConnectors: about.AcceptConnectors,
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
