package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"

	"crux/internal/cluster/transport"
	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/pkg/types"
)

// Membership is what a node stores when it joins.
type Membership struct {
	// Token is the invitation, with the node's own secret in place of the invitation's.
	transport.Token
	// Creds is the credentials file for the user's NATS servers.
	Creds  string `json:"creds,omitempty"`
	Limits Limits `json:"limits"`
}

// HasJoined reports whether a folder has joined a hub as a node.
func HasJoined(p project.Project) bool {
	_, err := os.Stat(p.MembershipFile())
	return err == nil
}

// LoadMembership returns the membership of a folder that has joined.
func LoadMembership(p project.Project) (Membership, error) {
	return Options{Project: p, Adjust: func(*Membership) {}}.membership()
}

func readMembership(p project.Project) (m Membership, err error) {
	err = fileutil.ReadJSON(p.MembershipFile(), &m)
	if errors.Is(err, fs.ErrNotExist) {
		return m, types.Invalidf("%s has joined no hub; "+
			"there, run `crux node invite NAME`, and here `crux node join TOKEN --allow PLUGIN`", p)
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w; join again with a new token", p.MembershipFile(), err)
	}
	return m, nil
}

// membership returns the membership from the token, or else the stored one, with the user's flags applied.
func (o Options) membership() (m Membership, err error) {
	if o.Token != "" {
		m.Token, err = transport.ParseToken(o.Token)
	} else {
		m, err = readMembership(o.Project)
	}
	if err != nil {
		return m, err
	}
	o.Adjust(&m)
	if len(m.Limits.Allow) == 0 {
		return m, types.Invalidf("say which plugins the hub may run here, such as --allow claude,codex")
	}
	if err := m.Limits.Check(); err != nil {
		return m, types.Invalidf("%v", err)
	}
	return m, nil
}

// join exchanges the invitation, if there is one, for a secret of the node's own. It stores the membership.
func (n *node) join(ctx context.Context, token string) error {
	m := &n.membership
	if token != "" {
		invitation := m.Secret
		m.Secret = rand.Text()
		if err := n.redeem(ctx, invitation); err != nil {
			return err
		}
		log.Printf("joined %s as node %s; from now on `crux node join` alone reconnects", m.Team, m.Node)
	}
	return fileutil.WriteJSON(n.project.MembershipFile(), m)
}

// redeem connects with an invitation, and has the hub accept the node's new secret.
func (n *node) redeem(ctx context.Context, invitation string) error {
	m := n.membership
	conn, err := transport.Connect(m.Address, transport.Login{Node: m.Node, Secret: invitation, Creds: m.Creds})
	switch {
	case errors.Is(err, transport.ErrRefused) && m.Pin != "":
		return errors.New(transport.InvalidTokenMessage(m.Node))
	case errors.Is(err, transport.ErrRefused):
		return fmt.Errorf("%w; give --creds the file that the servers' operator has issued for this node", err)
	case err != nil:
		return fmt.Errorf("%w; see that the team is up and this machine can reach it, or give another address with --url", err)
	}
	defer conn.Close()
	l, err := conn.Open(m.Node, transport.Node)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, transport.JoinTimeout)
	defer cancel()
	hello := transport.HelloRequest{SecretDigest: transport.Digest(m.Secret), Invitation: invitation, Info: n.info}
	refusal, err := transport.Hello.Do(ctx, l, hello)
	if errors.Is(err, transport.ErrNoListener) {
		log.Printf("waiting for the hub to reach the NATS servers, for up to %s", transport.JoinTimeout)
	}
	for errors.Is(err, transport.ErrNoListener) && transport.WaitToRetry(ctx) {
		refusal, err = transport.Hello.Do(ctx, l, hello)
	}
	if err != nil {
		return fmt.Errorf("the hub did not answer (%s); see that the team is up", cmp.Or(conn.LastError(), err).Error())
	}
	if refusal != "" {
		return errors.New(refusal)
	}
	return nil
}
