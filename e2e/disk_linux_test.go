//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

// A limit on the size of files makes writes fail as a full disk does, for any user.
func TestFullDisk(t *testing.T) {
	tm := startTeam(t, oneFake)
	running, queued := tm.startTurn("a", "hold gate"), tm.crux("send", "a", "say accepted")
	limit := func(size uint64) { must(t, limitFiles(tm.status().Supervisor.PID, size)) }
	wal, err := os.Stat(project.Project(tm.root).State("crux.db-wal"))
	must(t, err)
	limit(uint64(wal.Size()))
	tm.mustFail(1, "could not be stored", "send", "a", "say refused")
	tm.openGate("gate")
	tm.awaitState("a", types.StateReady)
	equal(t, tm.message(running).Status, types.StatusDelivered) // not reported before it is stored
	contains(t, strings.Join(tm.status().Problems, "\n"), "sends are refused")

	limit(unix.RLIM_INFINITY)
	equal(t, tm.crux("wait", running), "released gate")
	equal(t, tm.crux("wait", queued), "accepted")
	tm.expectPrompts("a", "hold gate", "say accepted")
	equal(t, len(tm.status().Problems), 0)
	tm.awaitState("a", types.StateReady)
	equal(t, tm.states("a"), "starting ready busy ready busy ready")
}

func TestFullDiskIsNoCrashLoop(t *testing.T) {
	const room = 32 << 10 // for the journal, but not for the launch file
	tm := startTeam(t, fmt.Sprintf("agents: {a: {plugin: fake, env: {LARGE: %s}}}", strings.Repeat("x", room)))
	supervisor, runtime := tm.status().Supervisor.PID, project.Project(tm.root).Runtime()
	must(t, limitFiles(supervisor, room))
	tm.kill(tm.agent("a").PID)
	equal(t, tm.awaitDetail("a", "write "+runtime).State, types.StateUnknown)
	must(t, limitFiles(supervisor, unix.RLIM_INFINITY))
	equal(t, tm.ask("a", "say back"), "back")
	equal(t, tm.agent("a").Restarts, 1)
	launches, err := filepath.Glob(filepath.Join(runtime, "crux-*"))
	must(t, err)
	equal(t, len(launches), 0) // they hold the environment's secrets
}

func TestRestartOnAFullDiskKeepsTheOnlyRecordOfATurn(t *testing.T) {
	tm := startACP(t, "agents: {a: {$ACP}}")
	id, gate := tm.startTurn("a", "hold gate"), filepath.Join(tm.logs, "gate")
	must(t, limitFiles(tm.status().Supervisor.PID, 0))
	tm.awaitPane("a", "a · busy")
	tm.write(gate, "")
	tm.awaitPane("a", "a · ready")
	tm.kill(tm.agent("a").PID)
	tm.awaitAgent("a", "to be due for a restart", func(a api.Agent) bool { return a.Restarts > 0 })
	tm.killSupervisor()
	tm.try("up") // it fails if it sees the killed agent before its restart
	tm.crux("wait", id)
}

func limitFiles(pid int, size uint64) error {
	return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil)
}
