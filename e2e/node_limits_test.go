//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

func TestNodeRefusesWhatItWasNotAllowed(t *testing.T) {
	hub := startHub(t, fmt.Sprintf(`
agents:
  plain: {plugin: fake, node: attic}
  other: {plugin: acp, node: attic, command: %q}
  wide: {plugin: fake, node: attic, permission: elevated, args: [-fold], env: {WORD: "${NODE_WORD}"}}
  away: {plugin: fake, node: attic, workdir: /}
  hubs: {plugin: only-here, node: attic}
generic_plugins:
  fake: {binary: "false", ready_pattern: x}
  only-here: {binary: %q, ready_pattern: '^> $'}
`, acpBinary(), fakeBinary))
	node := hub.newNode("attic")
	node.env["FAKEACP_LOG"] = filepath.Join(node.logs, "acp.log")
	node.env["NODE_WORD"] = "from the node"
	node.mustFail(2, "--allow-setting takes", "node", "join", hub.invite("attic"), "--allow", "fake", "--allow-setting", "workdir=/")
	node.join("--allow", "fake,only-here")

	equal(t, hub.ask("plain", "say hello"), "hello")
	node.expectPrompts("plain", "say hello") // so the node's own plugin ran, and not the hub's
	for agent, why := range map[string]string{
		"other": "--allow fake,only-here,acp --allow-setting command=" + acpBinary(),
		"wide":  "--max-permission elevated --allow-arg -fold --allow-env NODE_WORD --allow-env WORD",
		"away":  "outside the project",
		"hubs":  "own .crux/config.yaml",
	} {
		contains(t, hub.awaitState(agent, types.StateExited).Detail, why)
	}
	waiting := hub.crux("send", "other", "say at last")

	node.stop()
	node.run("--allow", "fake,acp", "--allow-setting", "command="+acpBinary(),
		"--max-permission", "elevated", "--allow-arg", "-fold", "--allow-env", "NODE_WORD,WORD")
	equal(t, hub.crux("wait", waiting), "at last")
	hub.mustFail(1, "does not allow --raw", "send", "other", "!ls", "--raw", "--wait")
	equal(t, hub.ask("wide", "env WORD", "--raw"), "from the node")

	// A reload cannot widen an agent that is running.
	hub.configure("agents: {wide: {plugin: fake, node: attic, permission: autonomous}}")
	hub.crux("reload")
	hub.awaitAgent("wide", "to be refused", func(a api.Agent) bool { return a.State == types.StateExited })
	hub.awaitDetail("wide", "--max-permission autonomous")
}

func TestNodeFollowsNoLinkOutOfAWorktree(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "agents: {dev: {plugin: fake, node: attic, worktree: true, workdir: linked}}")
	repository := inRepository(hub.team)
	must(t, os.Symlink(hub.logs, repository.path("linked")))
	repository.commit("Link to a folder outside")
	hub.crux("up")
	hub.joinNewNode("attic")
	dev := hub.awaitAgent("dev", "to settle", func(a api.Agent) bool { return a.State == types.StateExited || a.State == types.StateReady })
	contains(t, dev.Detail, "a link leads out")
}
