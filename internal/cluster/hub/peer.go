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

// grace is how long a new hub waits for its nodes before it calls them out of reach.
const grace = 3 * time.Second

// Peer is one node, as the hub knows it.
type Peer struct {
	hub    *Hub
	name   string
	link   *transport.Link
	orders *transport.Outbox[transport.Order]
	events *relay

	scripts shared

	// admitting is held while the node's membership changes, and guards unfollow.
	admitting sync.Mutex
	unfollow  func()

	mu sync.Mutex
	// lease is the last that was seen. The node is in reach, and has had its team, while online.
	lease  transport.Lease
	online bool
	// awaited is set during the grace.
	awaited bool
	since   time.Time
	// refusal is why it was last turned away, and fault why the hub cannot follow it.
	refusal, fault string
	// arrived is closed when it is next online.
	arrived chan struct{}
	agents  map[string]*remote
	// recalled holds, by id, the jobs that were taken back and whose ends are not stored yet.
	recalled map[string]runner.Job
	// running is the node's part of Running.
	running map[string]runner.Request
	// heard is the id of the last news.
	heard string
	// questions holds the Inspects and Answers in flight. asked numbers them from
	// anywhere, as the stream may still hold a reply to the hub before this one.
	questions map[int]chan *transport.Reply
	asked     int
}

func newPeer(h *Hub, name string) *Peer {
	p := &Peer{
		hub: h, name: name, unfollow: func() {}, since: time.Now(), events: newRelay(),
		arrived: make(chan struct{}), agents: map[string]*remote{}, questions: map[int]chan *transport.Reply{}, asked: rand.IntN(1 << 30),
		recalled: map[string]runner.Job{}, running: map[string]runner.Request{},
	}
	p.admitting.Lock() // a greeting may come at once
	defer p.admitting.Unlock()
	_, _ = h.conn.Open(name, transport.Hub, p.serve) // on a connection that has given up, Fault says so
	go p.events.run(h.ctx)
	if record, _ := h.members.get(name); record.Key != "" && h.ctx.Err() == nil {
		p.awaited = true
		time.AfterFunc(grace, func() { p.change(func() { p.awaited = false }) })
		p.follow()
	}
	return p
}

// serve takes the node's link, and answers its calls.
func (p *Peer) serve(l *transport.Link) {
	h, name := p.hub, p.name
	p.link, p.orders = l, transport.Send[transport.Order](h.ctx, l)
	transport.Hello.Handle(l, p.hello)
	transport.Forward.Handle(l, func(ctx context.Context, request transport.Request) (transport.Response, error) {
		if record, _ := h.members.get(name); record.Key == "" {
			return transport.Response{}, errors.New(transport.Revoked(name))
		}
		return h.Serve(ctx, name, request), ctx.Err()
	})
	transport.Fetch.Handle(l, func(ctx context.Context, want transport.Want) (worktree.Parcel, error) {
		if record, _ := h.members.get(name); record.Key == "" {
			return worktree.Parcel{}, errors.New(transport.Revoked(name))
		}
		return h.Fetch(ctx, name, l, want)
	})
}

// Link returns the link to the node if it is in reach.
func (p *Peer) Link() (*transport.Link, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.online {
		return nil, errors.New(p.absence())
	}
	return p.link, nil
}

// Await returns the link once the node is in reach.
func (p *Peer) Await(ctx context.Context) (*transport.Link, error) {
	p.mu.Lock()
	arrived := p.arrived
	p.mu.Unlock()
	select {
	case <-arrived:
		return p.link, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// change applies a change to how the node stands, and tells its agents and the supervisor.
func (p *Peer) change(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	apply()
	if !p.online {
		for _, r := range p.agents {
			r.miss()
		}
	}
	p.events.add(p.hub.Changed)
}

func (p *Peer) restate() { p.change(func() {}) }

// lose takes the node for out of reach. The caller holds mu.
func (p *Peer) lose() {
	if !p.online {
		return
	}
	log.Printf("node %s is out of reach", p.name)
	p.online = false
	p.since = time.Now()
	p.arrived = make(chan struct{})
	p.link.Break()
	for number, replies := range p.questions {
		close(replies)
		delete(p.questions, number)
	}
}

// standing is the node's state, and what a person should know of it. The caller holds mu.
func (p *Peer) standing() (api.NodeState, string) {
	record, known := p.hub.members.get(p.name)
	state := api.NodeOffline
	detail := "is out of reach"
	switch invite := "; `crux node invite " + p.name + "` prints a token for it"; {
	case p.online:
		return api.NodeOnline, ""
	case record.Key != "":
	case record.invited():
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
	} else if p.fault != "" {
		detail += ", as NATS says: " + p.fault
	}
	return state, detail
}

func (p *Peer) absence() string {
	_, detail := p.standing()
	return fmt.Sprintf("node %s %s", p.name, detail)
}

func (p *Peer) describe() api.Node {
	p.mu.Lock()
	defer p.mu.Unlock()
	record, _ := p.hub.members.get(p.name)
	about := record.About
	node := api.Node{
		Name: p.name, Since: p.since, Agents: []string{},
		Version: types.Printable(about.Version), Platform: types.Printable(about.Platform), Allow: append([]string{}, about.Allow...),
		MaxPermission: string(about.MaxPermission), AcceptConnectors: about.AcceptConnectors,
	}
	node.State, _ = p.standing()
	if !p.online {
		node.Detail = p.absence()
	}
	for _, r := range p.placed() {
		node.Agents = append(node.Agents, r.spec.Agent.Name)
	}
	return node
}

// placed returns the node's agents in the team's order. The caller holds mu.
func (p *Peer) placed() []*remote {
	return slices.SortedFunc(maps.Values(p.agents), func(a, b *remote) int { return a.spec.Position - b.spec.Position })
}
