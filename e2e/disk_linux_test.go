package e2e

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"crux/internal/project"
	"crux/pkg/types"
)

// A limit on the size of files makes writes fail as a full disk does, for any user.
func TestFullDisk(t *testing.T) {
	tm := startTeam(t, oneFake)
	running, queued := tm.running("a", "hold gate"), tm.crux("send", "a", "say accepted")
	limit := func(size uint64) {
		must(t, unix.Prlimit(tm.status().Supervisor.PID, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	wal, err := os.Stat(project.Project(tm.root).State("crux.db-wal"))
	must(t, err)
	limit(uint64(wal.Size()))
	tm.refused(1, "could not be stored", "send", "a", "say refused")
	tm.open("gate")
	tm.awaitState("a", types.StateReady)
	equal(t, tm.message(running).Status, types.StatusDelivered) // not reported before it is stored
	contains(t, strings.Join(tm.status().Problems, "\n"), "sends are refused")

	limit(unix.RLIM_INFINITY)
	equal(t, tm.crux("wait", running), "released gate")
	equal(t, tm.crux("wait", queued), "accepted")
	tm.took("a", "hold gate", "say accepted")
	equal(t, len(tm.status().Problems), 0)
	tm.awaitState("a", types.StateReady)
	equal(t, tm.states("a"), "starting ready busy ready busy ready")
}
