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

// Invite replaces any invitation of that name. A node that has it stays until another joins.
func (h *Hub) Invite(name string, lasts time.Duration) (api.Invitation, error) {
	if err := config.CheckNode(name); err != nil {
		return api.Invitation{}, types.Invalidf("%v", err)
	} else if lasts <= 0 {
		return api.Invitation{}, types.Invalidf("an invitation must last for some time; write a duration such as 15m")
	}
	p := h.Peer(name)
	p.admitting.Lock()
	defer p.admitting.Unlock()
	token := transport.Token{Address: h.address, Node: name, Secret: rand.Text()}
	record, _ := h.members.get(name)
	record.Invitation = transport.Digest(token.Secret)
	record.Expires = time.Now().Add(lasts)
	if err := h.members.set(name, record); err != nil {
		return api.Invitation{}, err
	}
	p.restate()
	time.AfterFunc(lasts, p.restate)
	return api.Invitation{Token: token.String(), Node: name, Expires: record.Expires}, nil
}

// Revoke shuts a node out, and withdraws its invitation.
func (h *Hub) Revoke(name string) (api.Node, error) {
	if record, _ := h.members.get(name); record.Key+record.Invitation == "" {
		return api.Node{}, types.Invalidf("no node is named %q; `crux node list` shows them", name)
	}
	p := h.Peer(name)
	p.admitting.Lock()
	defer p.admitting.Unlock()
	if err := h.members.set(name, member{}); err != nil {
		return api.Node{}, err
	}
	p.expel("revoked")
	return p.describe(), nil
}

// expel ends all that the machine which had the name was doing. That machine
// asks again whether it may take part, and hears that it may not.
func (p *Peer) expel(how string) {
	p.unfollow()
	if p.hub.server != nil {
		p.hub.server.Expel(p.name)
	}
	p.mu.Lock()
	p.lose()
	for _, r := range p.agents {
		r.giveUp("its node was " + how)
	}
	p.abandonRecalled("its node was " + how)
	p.noteAllStopped() // it stops them as soon as it learns of this
	p.mu.Unlock()
	if err := p.link.Remove(p.hub.ctx); err != nil {
		log.Printf("node %s: its streams remain: %v", p.name, err)
	}
	p.restate()
}

// hello returns why a machine may not take part, or "".
func (p *Peer) hello(ctx context.Context, greeting transport.Greeting) (refusal string, err error) {
	p.admitting.Lock()
	defer p.admitting.Unlock()
	record, _ := p.hub.members.get(p.name)
	known := record.Key != "" && greeting.Key == record.Key
	about := greeting.About
	switch {
	case known && p.hasOther(ctx, greeting.Run):
		return "node " + p.name + " is running elsewhere, from a copy of this folder; stop that one, or give each machine a name and an invitation of its own", nil
	case known:
	case greeting.Invitation == "":
		return transport.Revoked(p.name), nil
	case !record.invited() || transport.Digest(greeting.Invitation) != record.Invitation || greeting.Key == "":
		return transport.Spent(p.name), nil
	}
	if about.Protocol != transport.Protocol {
		refusal = fmt.Sprintf("the node has crux %s (protocol %d) and the hub has crux %s (protocol %d); install the same version on both",
			about.Version, about.Protocol, p.hub.Version, transport.Protocol)
	}
	p.refuse(refusal)
	if refusal != "" || known && reflect.DeepEqual(about, record.About) {
		return refusal, nil
	}
	next := member{Key: greeting.Key, About: about}
	if known {
		next.Invitation = record.Invitation
		next.Expires = record.Expires
	}
	if err := p.hub.members.set(p.name, next); err != nil {
		return "", err
	}
	if !known {
		p.expel("replaced by another machine")
		p.follow()
	}
	return "", nil
}

// hasOther reports that another process with the node's secret is alive. Each of two
// would be offered the messages that the other has taken.
func (p *Peer) hasOther(ctx context.Context, run string) bool {
	p.mu.Lock()
	online, present := p.online, p.lease.Run
	p.mu.Unlock()
	return online && present != run && p.answers(ctx, transport.Beat, transport.Tenure{Run: present})
}

func (p *Peer) refuse(refusal string) {
	p.mu.Lock()
	changed := p.refusal != refusal
	p.refusal = refusal
	p.mu.Unlock()
	if changed {
		p.restate()
	}
}
