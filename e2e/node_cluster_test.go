//go:build e2e

package e2e

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"crux/e2e/testprog"
	"crux/internal/cluster/transport"
)

var natsServer = sync.OnceValues(func() (string, error) {
	program := filepath.Join(filepath.Dir(cruxBinary), "nats-server")
	return program, testprog.Build(program, "github.com/nats-io/nats-server/v2")
})

// cluster is three NATS servers as an operator would run them: with TLS, the default
// limits, and users who may use the subjects that the manual lists and no others.
type cluster struct {
	*team
	dir       string
	addresses []string
	servers   map[string]*exec.Cmd
}

// The servers do not advertise each other, or a node would find a way round its relays.
const serverConfig = `
server_name: %[1]q
listen: %[1]q
log_file: %[2]q
jetstream: {store_dir: %[3]q}
tls: {cert_file: %[4]q, key_file: %[4]q}
authorization: {users: %[5]s}
cluster: {name: trial, listen: %[6]q, routes: ["nats://%[7]s"], no_advertise: true}
`

func onCluster(t testing.TB) site {
	program, err := natsServer()
	must(t, err)
	c := &cluster{dir: t.TempDir(), servers: map[string]*exec.Cmd{}}
	var routes []string
	for range 3 {
		c.addresses, routes = append(c.addresses, freeAddress(t)), append(routes, freeAddress(t))
	}
	t.Cleanup(func() { // after the hub and the nodes have ended
		for _, server := range c.servers {
			_, _ = server.Process.Kill(), server.Wait()
		}
	})
	hub := newHub(t, "")
	c.team = hub.team
	certificate, key := selfSigned(t)
	c.write(c.file("ca.pem"), certificate)
	c.write(c.file("server.pem"), certificate+key)
	users := c.issue(filepath.Base(hub.root), "one", "two")
	for i, address := range c.addresses {
		own := c.file(fmt.Sprint("server", i))
		c.write(own+".conf", fmt.Sprintf(serverConfig, address, own+".log", own, c.file("server.pem"), users, routes[i], strings.Join(routes, `", "nats://`)))
		server := exec.Command(program, "-c", own+".conf")
		must(t, server.Start())
		c.servers[address] = server
	}
	for _, address := range c.addresses {
		c.eventually(address+" to listen", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
	hub.section = fmt.Sprintf("hub: {url: %q, creds: %q, ca: %q}", c.url(), c.file("hub.nk"), c.file("ca.pem"))
	return site{hubTeam: hub, outside: c, wire: func(m *machine) {
		m.reach(c.addresses...)
		m.flags = append(m.flags, "--creds", c.file(m.name+".nk"))
	}}
}

func (c *cluster) file(name string) string { return filepath.Join(c.dir, name) }

func (c *cluster) url() string { return "tls://" + strings.Join(c.addresses, ",tls://") }

func selfSigned(t testing.TB) (certificatePEM, keyPEM string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().AddDate(0, 0, 1)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	must(t, errors.Join(err, keyErr))
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

// issue writes the credentials of the hub and its nodes, and returns the servers' list of users.
func (c *cluster) issue(team string, nodes ...string) string {
	var users []string
	for _, name := range append(nodes, "hub") {
		ofHub, rights := transport.Subjects(team, name)
		if name == "hub" {
			rights = ofHub
		}
		pair, err := nkeys.CreateUser()
		must(c, err)
		seed, _ := pair.Seed()
		public, _ := pair.PublicKey()
		c.write(c.file(name+".nk"), string(seed))
		users = append(users, fmt.Sprintf(`{nkey: %s, permissions: {publish: ["%s"], subscribe: ["%s"]}}`,
			public, strings.Join(rights.Publish, `", "`), strings.Join(rights.Subscribe, `", "`)))
	}
	return "[" + strings.Join(users, ", ") + "]"
}

// killLeader kills, for good, the server that leads the stream of the node named one.
func (c *cluster) killLeader() {
	login, err := nats.NkeyOptionFromSeed(c.file("hub.nk"))
	must(c, err)
	conn, err := nats.Connect(c.url(), login, nats.RootCAs(c.file("ca.pem")), nats.CustomInboxPrefix("crux.shop._trial"))
	must(c, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(c, err)
	ctx, cancel := context.WithTimeout(c.Context(), hangTimeout)
	defer cancel()
	stream, err := js.Stream(ctx, "crux_shop_one")
	must(c, err)
	placed := stream.CachedInfo().Cluster
	equal(c, len(placed.Replicas), 2)
	must(c, c.servers[placed.Leader].Process.Kill())
}
