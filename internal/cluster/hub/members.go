package hub

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"crux/internal/cluster/transport"
	"crux/internal/fileutil"
)

// members is the content of nodes.json, the list of who may connect. It holds digests, and no secrets.
type members struct {
	// Team is the project's name at first use. It is kept, since the nodes' NATS subjects contain it.
	Team  string            `json:"team"`
	Nodes map[string]member `json:"nodes"`

	mu   sync.Mutex
	path string
}

// member is one node's entry. That of a revoked node is empty.
type member struct {
	SecretDigest string             `json:"key,omitempty"`
	Invitation   string             `json:"invitation,omitempty"`
	Expires      time.Time          `json:"expires,omitzero"`
	Info         transport.NodeInfo `json:"about,omitzero"`
}

func (m member) hasJoined() bool { return m.SecretDigest != "" }

func (m member) isInvited() bool { return m.Invitation != "" && time.Now().Before(m.Expires) }

func loadMembers(path, team string) (*members, error) {
	m := &members{Team: team, Nodes: map[string]member{}, path: path}
	err := fileutil.ReadJSON(path, m)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; remove it, and invite each node again", path, err)
	}
	return m, nil
}

func (m *members) names() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Keys(m.Nodes))
}

// get returns a node's entry, which is empty for an unknown name.
func (m *members) get(name string) member {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.Nodes[name]
}

func (m *members) has(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, ok := m.Nodes[name]
	return ok
}

// set stores a node's entry. If that fails, it changes nothing.
func (m *members) set(name string, next member) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := maps.Clone(m.Nodes)
	m.Nodes[name] = next
	err := fileutil.WriteJSON(m.path, m)
	if err != nil {
		m.Nodes = before
	}
	return err
}

// authorize tells the built-in NATS server what a secret allows.
func (m *members) authorize(name, secret string) transport.Access {
	record := m.get(name)
	digest := transport.Digest(secret)
	switch {
	case digest == record.SecretDigest:
		return transport.AccessMember
	case digest == record.Invitation && record.isInvited():
		return transport.AccessJoin
	}
	return transport.AccessNone
}
