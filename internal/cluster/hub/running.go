package hub

import (
	"context"
	"encoding/json"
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

// Running holds, by node and by name, each agent that a node was told to run and has not
// said that it has stopped, with what that agent last asked. It outlasts the supervisor.
type Running map[string]map[string]runner.Request

func runningFile(p project.Project) string { return p.State("hub", "running.json") }

// LoadRunning returns what a project's last hub knew.
func LoadRunning(p project.Project) (Running, error) {
	running := Running{}
	data, err := os.ReadFile(runningFile(p))
	if errors.Is(err, fs.ErrNotExist) {
		return running, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &running)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: runningFile(p), Err: err}
	}
	return running, nil
}

// ForgetRunning is for a team that has no hub any more.
func ForgetRunning(p project.Project) error { return os.RemoveAll(runningFile(p)) }

// Nodes returns the nodes' names in order.
func (r Running) Nodes() []string { return slices.Sorted(maps.Keys(r)) }

// Agents returns the names of a node's agents in order.
func (r Running) Agents(node string) []string { return slices.Sorted(maps.Keys(r[node])) }

// HasPendingStops reports that a node which is in reach, or still awaited, may be running an
// agent or owes a report.
func (h *Hub) HasPendingStops() bool {
	return slices.ContainsFunc(h.sortedPeers(), func(p *Peer) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.isOnline && len(p.recalled) > 0 || (p.isOnline || p.isExpected) && len(p.running) > 0
	})
}

// saveRunningOnChange stores each change, apart from the supervisor's loop.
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
	data, _ := json.Marshal(now) // strings and times alone
	if err := fileutil.Replace(runningFile(h.Project), data, 0o600); err != nil {
		log.Print(err) // the next change tries again
		return
	}
	h.savedRunning = now
}

// The caller of each method below holds mu.

func (p *Peer) markRunning(agent string, request runner.Request) {
	if last, known := p.running[agent]; !known || last != request {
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
