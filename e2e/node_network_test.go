//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// site is a hub and the network between it and its nodes.
type site struct {
	*hubTeam
	// under goes before the command that starts the hub.
	under []string
	// wire connects a machine that has yet to join.
	wire func(*machine)
	// outside is nil for a hub with a server of its own.
	outside *cluster
}

// machine is a node whose network can fail.
type machine struct {
	*nodeTeam
	// flags are what it joins with, besides a token.
	flags []string
	// cut lets nothing pass until heal, and drop ends the connections that there are.
	cut, heal, drop func()
	// meter works only where there are relays.
	meter meter
}

func (s site) up() {
	s.Helper()
	argv := slices.Concat(s.under, []string{s.program, "up"})
	s.mustSucceed(s.start("", "env", argv...)(), argv) // start would choose the program for itself
}

func (s site) newMachine(name string) *machine {
	m := &machine{nodeTeam: s.newNode(name), flags: []string{"--allow", "fake"}}
	s.wire(m)
	return m
}

func onLoopback(t testing.TB) site {
	hub := newHub(t, "")
	return site{hubTeam: hub, wire: func(m *machine) { m.reach(hub.address) }}
}

// reach has a machine reach each server through a relay of its own.
func (m *machine) reach(servers ...string) {
	var relays []*relay
	var urls []string
	for _, server := range servers {
		r := newRelay(m, server, &m.meter)
		relays, urls = append(relays, r), append(urls, "tls://"+r.address)
	}
	each := func(do func(*relay)) func() {
		return func() {
			for _, r := range relays {
				do(r)
			}
		}
	}
	m.cut, m.heal, m.drop = each((*relay).cut), each((*relay).heal), each((*relay).drop)
	m.flags = append(m.flags, "--url", strings.Join(urls, ","))
}

// inNamespaces gives the hub and each node a network namespace, with a cable from
// each node to the hub. Nothing is added to the machine's own network.
func inNamespaces(t testing.TB) site {
	ip := func(format string, args ...any) {
		t.Helper()
		command := fmt.Sprintf(format, args...)
		if out, err := exec.Command("ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			t.Errorf("ip %s: %v: %s", command, err, out)
		}
	}
	namespace := func() string {
		name := "crux-test-" + rand.Text()[:10]
		ip("netns add %s", name)
		if t.Failed() {
			t.Fatal("as root, these tests need iproute2 and the right to make network namespaces")
		}
		t.Cleanup(func() { ip("netns delete %s", name) })
		ip("-n %s link set lo up", name)
		return name
	}
	center, cables := namespace(), 0
	ip("-n %s address add 10.77.0.1/32 dev lo", center)
	hub := newHub(t, "")
	hub.address, hub.section = "10.77.0.1:4222", `hub: {listen: "0.0.0.0:4222", advertise: "10.77.0.1:4222"}`
	return site{hubTeam: hub, under: []string{"ip", "netns", "exec", center}, wire: func(m *machine) {
		cables++
		own, n := namespace(), cables
		ip("-n %s link add name cable%d type veth peer name cable netns %s", center, n, own)
		ip("-n %s address add 10.77.%d.1/24 dev cable%[2]d", center, n)
		ip("-n %s address add 10.77.%d.2/24 dev cable", own, n)
		ip("-n %s link set cable up", own)
		ip("-n %s route add 10.77.0.1 via 10.77.%d.1", own, n)
		m.wrapper = []string{"ip", "netns", "exec", own}
		m.cut = func() { ip("-n %s link set cable%d down", center, n) }
		m.heal = func() { ip("-n %s link set cable%d up", center, n) }
		m.drop = func() {} // a cable knows no connections
		m.heal()
	}}
}
