//go:build e2e && agents

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/internal/proc"
	"crux/pkg/types"
)

// TestARealAgentsServersEndWithTheirTask starts servers in each way that the agents have.
func TestARealAgentsServersEndWithTheirTask(t *testing.T) {
	inBackground := map[string]string{
		"claude": `TOOL:Bash {"command": "hold server", "run_in_background": true}` + "\n",
		"codex": `TOOL:exec_command {"cmd": "hold server", "yield_time_ms": 250}` + "\n" +
			`TOOL:exec_command {"cmd": "hold server", "yield_time_ms": 250, "tty": true}` + "\n",
	}
	for _, k := range agentKinds {
		t.Run(k.plugin, func(t *testing.T) {
			permission := "elevated"
			if k.plugin == "codex" { // its own sandbox would keep the servers from writing their ids
				permission = "autonomous"
			}
			withModel := newRealTeam(t, "agents: {dev: {plugin: "+k.plugin+", worktree: true, permission: "+permission+"}}\n"+
				"worktrees: {setup: 'echo $CRUX_PORT >$CRUX_ROOT/../port'}\nmerge: auto", k)
			withModel.disableAnimations()
			tm := inRepository(withModel.team)
			daemon := filepath.Join(tm.home, "daemon")
			tm.write(daemon, "#!/bin/sh\nexec perl -MPOSIX -e 'fork and exit; setsid; exec @ARGV' \"$@\"\n")
			tm.crux("up")
			script := inBackground[k.plugin] + "BASH:" + daemon + " hold server >/dev/null 2>&1 </dev/null\n" +
				"BASH:echo $CRUX_PORT >port.txt; hold work\n" + `CRUX:report_task {"status": "done"}`
			hold := filepath.Join(tm.home, "task-bin", "hold") // Codex's login shell has another PATH
			// A server must be idle, or it counts as work in the background. `hold` polls.
			server := filepath.Join(tm.home, "server")
			tm.write(server, "#!/bin/sh\necho $$ >>"+filepath.Join(tm.logs, "server.held")+"\nexec sleep 600\n")
			script = strings.ReplaceAll(script, "hold server", server)
			tm.addTasks(types.PlannedTask{ID: "t", To: "dev", Text: strings.ReplaceAll(script, "hold ", hold+" ")})
			tm.awaitHeld("work")
			tm.eventually("every server to start", func() bool { return len(tm.holders("server")) == 1+strings.Count(inBackground[k.plugin], "\n") })
			servers := tm.holders("server")
			equal(t, slices.ContainsFunc(servers, tm.hasEnded), false)
			agent := tm.agent("dev").PID
			tools := slices.DeleteFunc(proc.Family{Root: agent}.Members(), func(pid int) bool { return !slices.Contains(proc.Arguments(pid), "mcp") })
			equal(t, len(tools) > 0, true)

			tm.openGate("work")
			tm.awaitTask("t", types.TaskMerged)
			tm.eventually("the servers to end", func() bool { return !slices.ContainsFunc(servers, tm.isAlive) })
			contains(t, tm.ask("dev", `CRUX:task_log {"id": "t"}`+"\nSAY:$RESULTS"), "setup")
			equal(t, tm.agent("dev").PID, agent)
			equal(t, slices.ContainsFunc(tools, tm.hasEnded), false)
			port, err := os.ReadFile(tm.path("../port"))
			must(t, err)
			equal(t, tm.git("show", "main:port.txt"), strings.TrimSpace(string(port)))
		})
	}
}
