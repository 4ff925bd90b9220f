package hub

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"reflect"
	"time"

	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/pkg/types"
)

// Invite returns a token with which a machine can join under a name, and withdraws any earlier
// one. A node that already has the name keeps it until the new machine joins.
func (h *Hub) Invite(name string, validFor time.Duration) (api.Invitation, error) {
	if err := config.CheckNodeName(name); err != nil {
		return api.Invitation{}, types.Invalidf("%v", err)
	}
	if validFor <= 0 {
		return api.Invitation{}, types.Invalidf("an invitation must last for some time; write a duration such as 15m")
	}
	p := h.Peer(name)
	p.membershipMu.Lock()
	defer p.membershipMu.Unlock()
	token := transport.Token{Address: h.address, Node: name, Secret: rand.Text()}
	record := h.members.get(name)
	record.Invitation = transport.Digest(token.Secret)
	record.Expires = time.Now().Add(validFor)
	if err := h.members.set(name, record); err != nil {
		return api.Invitation{}, err
	}
	p.publishState()
	time.AfterFunc(validFor, p.publishState)
	return api.Invitation{Token: token.String(), Node: name, Expires: record.Expires}, nil
}

// Revoke removes a node from the team, and withdraws its invitation.
func (h *Hub) Revoke(name string) (api.Node, error) {
	record := h.members.get(name)
	if !record.hasJoined() && record.Invitation == "" {
		return api.Node{}, types.Invalidf("no node is named %q; `crux node list` shows them", name)
	}
	p := h.Peer(name)
	p.membershipMu.Lock()
	defer p.membershipMu.Unlock()
	if err := h.members.set(name, member{}); err != nil {
		return api.Node{}, err
	}
	p.evict("revoked")
	return p.describe(), nil
}

// evict disconnects the machine that had this name, and abandons its jobs. That
// machine then says hello again, and is refused.
func (p *Peer) evict(how string) {
	p.stopWatching()
	if p.hub.server != nil {
		p.hub.server.Disconnect(p.name)
	}
	p.mu.Lock()
	p.setOffline()
	for _, r := range p.agents {
		r.abandonJob("its node was " + how)
	}
	p.abandonRecalled("its node was " + how)
	p.markAllStopped() // the node stops its agents as soon as it is refused
	p.mu.Unlock()
	if err := p.link.DeleteStreams(p.hub.ctx); err != nil {
		log.Printf("node %s: its NATS streams could not be deleted: %v", p.name, err)
	}
	p.publishState()
}

// handleHello admits a member or an invited machine. It returns the reason for a refusal, or "".
func (p *Peer) handleHello(ctx context.Context, request transport.HelloRequest) (refusal string, err error) {
	p.membershipMu.Lock()
	defer p.membershipMu.Unlock()
	record := p.hub.members.get(p.name)
	isMember := record.hasJoined() && request.SecretDigest == record.SecretDigest
	info := request.Info
	switch {
	case isMember && p.hasOtherInstance(ctx, request.Instance):
		return "node " + p.name + " is running elsewhere, from a copy of this folder; " +
			"stop that one, or give each machine a name and an invitation of its own", nil
	case isMember:
	case request.Invitation == "":
		return transport.RevokedMessage(p.name), nil
	case !record.isInvited() || transport.Digest(request.Invitation) != record.Invitation || request.SecretDigest == "":
		return transport.InvalidTokenMessage(p.name), nil
	}
	if info.Protocol != transport.Protocol {
		refusal = fmt.Sprintf("the node has crux %s (protocol %d) and the hub has crux %s (protocol %d); install the same version on both",
			info.Version, info.Protocol, p.hub.Version, transport.Protocol)
	}
	p.setRefusal(refusal)
	if refusal != "" || isMember && reflect.DeepEqual(info, record.Info) {
		return refusal, nil
	}
	next := member{SecretDigest: request.SecretDigest, Info: info}
	if isMember {
		next.Invitation = record.Invitation
		next.Expires = record.Expires
	}
	if err := p.hub.members.set(p.name, next); err != nil {
		return "", err
	}
	if !isMember {
		p.evict("replaced by another machine")
		p.startWatching()
	}
	return "", nil
}

// hasOtherInstance reports that another process with this node's secret is alive. If both
// were admitted, each would be offered the messages that the other has taken.
func (p *Peer) hasOtherInstance(ctx context.Context, instance string) bool {
	p.mu.Lock()
	isOnline := p.isOnline
	current := p.lease.Instance
	p.mu.Unlock()
	if !isOnline || current == instance {
		return false
	}
	return p.checkTerm(ctx, transport.RenewInterval, transport.LeaseTerm{Instance: current}) == nil
}

func (p *Peer) setRefusal(refusal string) {
	p.mu.Lock()
	changed := p.refusal != refusal
	p.refusal = refusal
	p.mu.Unlock()
	if changed {
		p.publishState()
	}
}
