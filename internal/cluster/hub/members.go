package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"crux/internal/cluster/transport"
	"crux/internal/fileutil"
)

// members is the file of who may connect. It holds digests, and no secret.
type members struct {
	// Team is the project's name at first use, so that a new name strands no node.
	Team  string            `json:"team"`
	Nodes map[string]member `json:"nodes"`

	mu   sync.Mutex
	path string
}

// member has neither Key nor Invitation once it is revoked.
type member struct {
	SecretDigest string             `json:"key,omitempty"`
	Invitation   string             `json:"invitation,omitempty"`
	Expires      time.Time          `json:"expires,omitzero"`
	Info         transport.NodeInfo `json:"about,omitzero"`
}

func (m member) isInvited() bool { return m.Invitation != "" && time.Now().Before(m.Expires) }

func loadMembers(path, team string) (*members, error) {
	m := &members{Team: team, Nodes: map[string]member{}, path: path}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, m)
	}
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

func (m *members) get(name string) (found member, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, known = m.Nodes[name]
	return found, known
}

// set changes nothing unless it is stored.
func (m *members) set(name string, next member) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := maps.Clone(m.Nodes)
	m.Nodes[name] = next
	data, _ := json.Marshal(m) // strings and times alone
	err := fileutil.Replace(m.path, data, 0o600)
	if err != nil {
		m.Nodes = before
	}
	return err
}

func (m *members) authorize(name, secret string) transport.Access {
	switch found, _ := m.get(name); transport.Digest(secret) {
	case found.SecretDigest:
		return transport.AccessMember
	case found.Invitation:
		if found.isInvited() {
			return transport.AccessJoin
		}
	}
	return transport.AccessNone
}
