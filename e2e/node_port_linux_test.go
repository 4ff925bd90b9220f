//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// networkSockets counts the supervisor's TCP and UDP sockets.
func (tm *team) networkSockets() (n int) {
	process := fmt.Sprint("/proc/", tm.status().Supervisor.PID)
	files, _ := filepath.Glob(process + "/fd/*")
	own := map[string]bool{}
	for _, file := range files {
		target, _ := os.Readlink(file) // it may be closed by now
		own[target] = true
	}
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		data, _ := os.ReadFile(process + "/net/" + table) // a kernel may lack IPv6
		for line := range strings.Lines(string(data)) {
			if own["socket:["+strings.Fields(line)[9]+"]"] {
				n++
			}
		}
	}
	return n
}

func TestOnlyAHubOpensAPort(t *testing.T) {
	alone := startTeam(t, oneFake)
	equal(t, alone.ask("a", "say hello"), "hello")
	equal(t, alone.networkSockets(), 0)
	alone.mustFail(2, "hub", "node", "invite", "one")

	hub := newHub(t, "")
	hub.crux("up")
	equal(t, hub.networkSockets(), 1)
}
