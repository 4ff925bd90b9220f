//go:build e2e && agents

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/project"
	"crux/internal/sandbox"
	"crux/pkg/types"
)

// Each script starts the real agent, $agent, as a new version that has no use for crux's way into the sandbox.
var ignoresSandbox = map[string]string{
	"claude":   `for arg; do case $arg in *claude-settings.json) sed -i s/_SHELL_PREFIX/_GONE/ "$arg" ;; esac; done; exec "$agent" "$@"`,
	"codex":    `for arg; do shift; set -- "$@" "$(echo "$arg" | sed 's/^default_permissions=.*/sandbox_mode="danger-full-access"/')"; done; exec "$agent" "$@"`,
	"gemini":   `PATH=${PATH#*:} exec "$agent" "$@"`,
	"opencode": `OPENCODE_CONFIG_CONTENT=$(echo "$OPENCODE_CONFIG_CONTENT" | sed 's/"shell":/"username":/') exec "$agent" "$@"`,
}

func TestAnAgentThatIgnoresItsSandboxIsRefused(t *testing.T) {
	t.Parallel()
	for _, k := range agentKinds {
		t.Run(k.plugin, func(t *testing.T) {
			tm := newRealTeam(t, fmt.Sprintf("agents: {a: {plugin: %s, permission: readonly, sandbox: true, restart: never}}", k.plugin), k)
			tm.disableAnimations()
			agents, _, _ := strings.Cut(tm.env["PATH"], ":")
			stub := filepath.Join(tm.logs, "bin", k.plugin)
			tm.write(stub, fmt.Sprintf("#!/bin/sh\nagent=%q\n%s", filepath.Join(agents, k.plugin), ignoresSandbox[k.plugin]))
			tm.env["PATH"] = filepath.Dir(stub) + ":" + tm.env["PATH"]
			tm.mustFail(1, "remove `sandbox: true`", "up")
			contains(t, tm.agent("a").Detail, "refused: ")
			equal(t, tm.agent("a").Sandbox, false)
			equal(t, len(tm.model.Requests()), 0)
		})
	}
}

// Claude Code's prefix also gets the user's hooks and MCP servers, and their own rules must hold.
func TestAConfinedClaudeKeepsTheUsersSettings(t *testing.T) {
	t.Parallel()
	const config = "agents: {a: {plugin: claude, worktree: true, sandbox: true}}"
	tm := withModel(newTeamIn(t, "Work - Pat's shop", config), claudeCode)
	tm.makeRepository()
	prefix := filepath.Join(tm.home, "prefix")
	tm.write(prefix, "#!/bin/sh\nPREFIXED=yes exec bash -c \"$1\"\n")
	tm.write(filepath.Join(tm.home, ".claude", "settings.json"), fmt.Sprintf(`{
		"env": {"CLAUDE_CODE_SHELL_PREFIX": %q}, "sandbox": {"enabled": true},
		"permissions": {"ask": ["Bash(npm publish:*)"], "deny": ["Bash(curl:*)"]},
		"hooks": {
			"PreToolUse": [{"hooks": [{"type": "command", "command": %q}]}],
			"PostToolUse": [{"hooks": [{"type": "command", "command": "echo logged >>~/commands.log"}]}]
		}
	}`, prefix, `! grep -q deploy || echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}'`))
	tm.crux("up")
	reply := tm.ask("a", "BASH:touch ~/escaped; echo prefix $PREFIXED\nBASH:curl --version\nSAY:$RESULTS")
	contains(t, reply, "prefix yes")
	contains(t, reply, "curl --version has been denied")
	equal(t, taskTeam{tm.team}.shell("head -n 1 ~/commands.log; test ! -e ~/escaped"), "logged")
	resolvesAConflict(tm)
	tm.expectNobodyAsked()

	// A version that passes only its hooks through the prefix is stopped at each command.
	script := filepath.Join(sandbox.DirOf(project.Project(tm.root), "agent a"), "bin", "claude-prefix")
	tm.write(script, "#!/bin/sh\nexec bash -c \"$1\"\n")
	contains(t, tm.ask("a", "BASH:touch ~/escaped\nSAY:$RESULTS"), "not confined")
	equal(t, tm.exists("../home/escaped"), false)

	for _, command := range []string{"cd . && npm  publish", "echo deploy", "cd .; rm -rf * && echo deploy"} {
		id := tm.crux("send", "a", "BASH:"+command)
		request := tm.awaitApproval("a")
		contains(t, request.Summary, command)
		tm.crux("deny", request.ID)
		tm.crux("wait", id)
	}

	tm.configure("agents: {a: {plugin: claude, worktree: true, permission: elevated}}")
	tm.write(filepath.Join(tm.home, ".claude", "settings.json"), "{}")
	tm.crux("reload")
	equal(t, tm.ask("a", "BASH:echo free\nSAY:$RESULTS"), "free")
	equal(t, historyContains(tm.request("echo free"), "echo deploy"), true)
}

// resolvesAConflict shows that an agent which cannot write to git can still merge.
func resolvesAConflict(tm realTeam) {
	checkout := taskTeam{tm.team}
	tm.model.Script("this is task both.", "BASH:echo ours >notes.txt\n"+reportDone("Write ours"))
	tm.model.Script("conflict markers", "BASH:git show HEAD:notes.txt | grep -x -e ours -e theirs | sort >notes.txt\n"+reportDone("Keep both"))
	tm.crux("task", "add", "Rewrite the notes", "--id", "both")
	checkout.awaitTask("both", types.TaskPassed)
	checkout.shell("echo theirs >notes.txt; git commit -qam Theirs")
	tm.try("task", "merge", "both")
	passed := checkout.awaitTaskThat("both", "to pass again", func(task types.Task) bool {
		return task.Retries > 0 && (task.Status == types.TaskPassed || task.Status.HasEnded())
	})
	if passed.Status == types.TaskPassed {
		tm.crux("task", "merge", "both")
	}
	checkout.awaitTask("both", types.TaskMerged)
	equal(tm, checkout.shell("cat notes.txt"), "ours\ntheirs")
}
