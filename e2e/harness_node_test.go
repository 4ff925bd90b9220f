//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"crux/internal/api"
)

// freeAddress returns a TCP address on loopback that stays the test's while nothing
// listens there. It lies below the ports that the kernel hands out, and the UDP port
// of the same number is held as a lock against other tests, in any process.
func freeAddress(t testing.TB) string {
	t.Helper()
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", 20000+rand.IntN(12000))
		lock, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = lock.Close() })
		if probe, err := net.Listen("tcp", address); err == nil {
			must(t, probe.Close())
			return address
		}
	}
	t.Fatal("no free port")
	return ""
}

// hubTeam is a team that nodes can join.
type hubTeam struct {
	*team
	// address is where the hub listens, and section is the line of the team file that sets it.
	address, section string
	// program is the crux that its nodes run.
	program string
}

func newHub(t testing.TB, config string) *hubTeam {
	t.Helper()
	// The address comes first, so that it is held until the team is down.
	hub := &hubTeam{address: freeAddress(t), program: daemonFor(t)}
	hub.team = newTeam(t, "")
	hub.section = fmt.Sprintf("hub: {listen: %q}", hub.address)
	hub.configure(config)
	return hub
}

func startHub(t *testing.T, config string) *hubTeam {
	t.Helper()
	t.Parallel()
	hub := newHub(t, config)
	hub.crux("up")
	return hub
}

func (hub *hubTeam) configure(config string) { hub.team.configure(hub.section + "\n" + config) }

func (hub *hubTeam) invite(name string, flags ...string) string {
	hub.Helper()
	return decode[api.Invitation](hub.team, append([]string{"node", "invite", name}, flags...)...).Token
}

func (hub *hubTeam) awaitNode(name string, state api.NodeState) (found api.Node) {
	hub.Helper()
	hub.awaitTeam(name+" to be "+string(state), func(status api.Team) bool {
		return slices.ContainsFunc(status.Nodes, func(node api.Node) bool {
			found = node
			return node.Name == name && node.State == state
		})
	})
	return found
}

// nodeTeam simulates another machine, with its own folder, home and fake plugin.
// The agents that are placed on it use its gates and logs.
type nodeTeam struct {
	*team
	name string
	hub  *hubTeam
	// wrapper is a command that goes before the one that runs the node.
	wrapper []string
	process *exec.Cmd
	ended   chan struct{}
}

// newNode returns a machine that has not joined yet.
func (hub *hubTeam) newNode(name string) *nodeTeam {
	hub.Helper()
	node := &nodeTeam{team: newTeamIn(hub.TB, name, ""), name: name, hub: hub}
	hub.Cleanup(func() {
		if node.Failed() {
			node.Logf("node %s printed:\n%s", name, tail(node.output()))
		}
		if node.process != nil {
			node.stop()
		}
	})
	return node
}

// joinNewNode returns a new node that is online.
func (hub *hubTeam) joinNewNode(name string, flags ...string) *nodeTeam {
	hub.Helper()
	node := hub.newNode(name)
	node.join(flags...)
	return node
}

// join invites the node and waits until it is online. Without flags it allows the fake plugin.
func (node *nodeTeam) join(flags ...string) {
	node.Helper()
	if len(flags) == 0 {
		flags = []string{"--allow", "fake"}
	}
	node.run(append([]string{node.hub.invite(node.name)}, flags...)...)
	node.await(api.NodeOnline)
}

// run starts `crux node join`, and does not wait. Without arguments, the node reconnects.
func (node *nodeTeam) run(args ...string) {
	node.Helper()
	out, err := os.OpenFile(filepath.Join(node.logs, "output"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(node, err)
	defer out.Close()
	argv := slices.Concat(node.wrapper, []string{node.hub.program, "node", "join"}, args)
	process := exec.Command(argv[0], argv[1:]...)
	process.Dir = node.root
	process.Env = node.environ()
	process.Stdout = out
	process.Stderr = out
	must(node, process.Start())
	ended := make(chan struct{})
	node.process = process
	node.ended = ended
	go func() {
		_ = process.Wait() // awaitExit reports the status
		close(ended)
	}()
}

// output is all that the node has printed, over all its runs.
func (node *nodeTeam) output() string {
	data, _ := os.ReadFile(filepath.Join(node.logs, "output")) // none before the first run
	return string(data)
}

// await waits until the hub sees the node in a state.
func (node *nodeTeam) await(state api.NodeState) api.Node {
	node.Helper()
	return node.hub.awaitNode(node.name, state)
}

// awaitExit waits for the node's process to exit, and returns its status.
func (node *nodeTeam) awaitExit() int {
	node.Helper()
	select {
	case <-node.ended:
	case <-time.After(hangTimeout):
		_ = node.process.Process.Kill()
		node.Fatalf("node %s did not end", node.name)
	}
	return node.process.ProcessState.ExitCode()
}

// stop is Ctrl-C, which ends the node's agents too.
func (node *nodeTeam) stop() int {
	node.Helper()
	_ = node.process.Process.Signal(syscall.SIGINT) // it may have ended
	return node.awaitExit()
}

// crash is kill -9, which the node's agents outlive.
func (node *nodeTeam) crash() {
	node.Helper()
	must(node, node.process.Process.Kill())
	node.awaitExit()
}
