// Package hub is the supervisor's side of a team on several machines. It decides which
// machines may join, tracks which are online, and gives each agent on a node a runner.
// It decides nothing about a message.
//
// Start reading at remote.go, which has that runner, and at peer.go, which has one node's state.
package hub

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/internal/task/worktree"
)

// Options is what a hub needs from its supervisor. The functions may be called at any time, from any goroutine.
type Options struct {
	Project project.Project
	Config  config.Hub
	// Team is the project's name, and Version is crux's version.
	Team, Version string
	// OnChange is called when the result of Nodes has changed.
	OnChange func()
	// OnRestart is called when a node is online that has come back by itself. cause says how it had crashed.
	OnRestart func(node, cause string)
	// AwaitStored waits for the next commit, and reports whether all events sent so far are on disk.
	AwaitStored func() bool
	// ReportRecalled gets the final report on a recalled job whose agent no longer has a runner for that node.
	ReportRecalled func(agent string, report runner.Report)
	// ServeAPI answers an API call from an agent on a node.
	ServeAPI func(ctx context.Context, node string, request transport.APIRequest) transport.APIResponse
	// SendCommits answers a node's request for commits.
	SendCommits func(ctx context.Context, node string, l *transport.Link, request transport.FetchRequest) (worktree.Transfer, error)
}

// Hub serves a team's nodes. It is safe for concurrent use.
type Hub struct {
	Options
	ctx        context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup
	// server is the built-in NATS server. It is nil if the team uses the user's servers.
	server  *transport.Server
	conn    *transport.Conn
	address transport.Address
	members *members
	// ready is closed by SetReady.
	ready chan struct{}
	// savedRunning is the content of running.json. saveRunningOnChange owns it, and waits on runningChanged.
	savedRunning   Running
	runningChanged chan struct{}

	mu    sync.Mutex
	peers map[string]*Peer
}

// Open starts a hub. It waits neither for a node nor for the user's NATS servers.
func Open(options Options) (h *Hub, err error) {
	h = &Hub{Options: options, peers: map[string]*Peer{}, ready: make(chan struct{}), runningChanged: make(chan struct{}, 1)}
	if err := os.MkdirAll(h.Project.State("hub"), 0o700); err != nil {
		return nil, err
	}
	if h.members, err = loadMembers(h.Project.State("hub", "nodes.json"), h.Team); err != nil {
		return nil, err
	}
	if h.savedRunning, err = LoadRunning(h.Project); err != nil {
		return nil, err
	}
	if err := h.connect(); err != nil {
		return nil, fmt.Errorf("hub: %w", err)
	}
	h.ctx, h.stop = context.WithCancel(context.Background())
	for _, name := range h.members.names() {
		p := h.Peer(name)
		p.mu.Lock()
		maps.Copy(p.running, h.savedRunning[name])
		p.mu.Unlock()
	}
	h.goroutines.Go(func() { h.saveRunningOnChange(h.ctx) })
	return h, nil
}

// SetReady is called once every agent has had its StartRunner. Until then the hub reads nothing from
// a node, since no runner would take its replies and it would be sent a team without its agents.
func (h *Hub) SetReady() { close(h.ready) }

// connect starts the built-in NATS server, or connects to the user's.
func (h *Hub) connect() (err error) {
	settings := h.Config
	h.address = transport.Address{Team: h.members.Team, URL: settings.URL}
	if settings.Listen != "" {
		h.server, h.conn, err = transport.Serve(h.address.Team, settings.Listen, h.Project.State("hub"), h.members.authorize)
		if err != nil {
			return err
		}
		h.address.URL = transport.AdvertisedURLs(cmp.Or(settings.Advertise, settings.Listen))
		h.address.Pin = h.server.Pin
		return nil
	}
	if settings.CA != "" {
		authority, err := os.ReadFile(settings.CA)
		if err != nil {
			return err
		}
		h.address.CA = string(authority)
	}
	h.conn, err = transport.Connect(h.address, transport.Login{Creds: settings.Creds, KeepTrying: true})
	h.address.URL = transport.StripCredentials(settings.URL)
	return err
}

// Close stops the hub. Its nodes keep running, and wait for the next one.
func (h *Hub) Close() {
	h.mu.Lock()
	h.stop()
	h.mu.Unlock()
	h.goroutines.Wait()
	h.saveRunning()
	for _, p := range h.sortedPeers() {
		p.link.Close()
	}
	h.conn.Close()
	if h.server != nil {
		h.server.Close()
	}
}

// Peer returns the node with a name, whether or not it has joined.
func (h *Hub) Peer(name string) *Peer {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.peers[name] == nil {
		h.peers[name] = newPeer(h, name)
	}
	return h.peers[name]
}

func (h *Hub) sortedPeers() []*Peer {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedFunc(maps.Values(h.peers), func(a, b *Peer) int { return cmp.Compare(a.name, b.name) })
}

// Nodes describes the nodes that have joined, are invited or have agents, sorted by name.
func (h *Hub) Nodes() []api.Node {
	nodes := []api.Node{}
	for _, p := range h.sortedPeers() {
		node := p.describe()
		if node.State != api.NodeUnknown || len(node.Agents) > 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
