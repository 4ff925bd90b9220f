package hub

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"maps"
	"os"
	"reflect"
	"slices"

	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/internal/runner"
)

// Running lists the agents that a node was told to run and has not reported as stopped, by node and
// then by name. The value is the agent's last request. It is stored, so it outlives the supervisor.
type Running map[string]map[string]runner.Request

func runningFile(p project.Project) string { return p.State("hub", "running.json") }

// LoadRunning returns what a project's last hub stored.
func LoadRunning(p project.Project) (Running, error) {
	running := Running{}
	err := fileutil.ReadJSON(runningFile(p), &running)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, &fs.PathError{Op: "read", Path: runningFile(p), Err: err}
	}
	return running, nil
}

// ForgetRunning removes the stored list, for a team that no longer has a hub.
func ForgetRunning(p project.Project) error { return os.RemoveAll(runningFile(p)) }

// Nodes returns the nodes' names in order.
func (r Running) Nodes() []string { return slices.Sorted(maps.Keys(r)) }

// Agents returns the names of a node's agents in order.
func (r Running) Agents(node string) []string { return slices.Sorted(maps.Keys(r[node])) }

// HasPendingStops reports that a node is worth waiting for: it is online or
// still expected, and may be running an agent or owes a report.
func (h *Hub) HasPendingStops() bool {
	return slices.ContainsFunc(h.sortedPeers(), func(p *Peer) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		owesReport := p.isOnline && len(p.recalled) > 0
		mayRunAgents := (p.isOnline || p.isExpected) && len(p.running) > 0
		return owesReport || mayRunAgents
	})
}

// IsAway reports that the node is neither online nor expected in a moment.
func (p *Peer) IsAway() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.isOnline && !p.isExpected
}

// Running names the agents that the node was told to run, and has not reported as stopped.
func (p *Peer) Running() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.running))
}

// saveRunningOnChange stores each change on its own goroutine, so that the supervisor's loop does not wait.
func (h *Hub) saveRunningOnChange(ctx context.Context) {
	for {
		select {
		case <-h.runningChanged:
			h.saveRunning()
		case <-ctx.Done():
			return
		}
	}
}

func (h *Hub) saveRunning() {
	now := Running{}
	for _, p := range h.sortedPeers() {
		p.mu.Lock()
		if len(p.running) > 0 {
			now[p.name] = maps.Clone(p.running)
		}
		p.mu.Unlock()
	}
	if reflect.DeepEqual(now, h.savedRunning) {
		return
	}
	if err := fileutil.WriteJSON(runningFile(h.Project), now); err != nil {
		log.Print(err) // the next change tries again
		return
	}
	h.savedRunning = now
}

// The caller of each method below holds mu.

func (p *Peer) markRunning(agent string, request runner.Request) {
	last, known := p.running[agent]
	if !known || last != request {
		p.running[agent] = request
		p.requestSave()
	}
}

func (p *Peer) markStopped(agent string) {
	delete(p.running, agent)
	p.requestSave()
}

func (p *Peer) markAllStopped() {
	clear(p.running)
	p.requestSave()
}

func (p *Peer) requestSave() {
	select {
	case p.hub.runningChanged <- struct{}{}:
	default:
	}
}
