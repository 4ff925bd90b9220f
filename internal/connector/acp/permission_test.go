package acp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

func parseToolCall(t *testing.T, messages string) (call toolCall) {
	t.Helper()
	for message := range strings.SplitSeq(messages, " then ") {
		update := toolCall{ID: "1"}
		must(t, json.Unmarshal([]byte("{"+message+"}"), &update))
		call = call.merge(update)
	}
	return call
}

func TestTiers(t *testing.T) {
	dir := t.TempDir()
	outside := t.TempDir()
	must(t, os.Symlink(outside, filepath.Join(dir, "link")))
	must(t, os.Symlink(filepath.Join(outside, "new"), filepath.Join(dir, "dangling")))
	tiers := []types.Permission{types.PermissionReadonly, types.PermissionStandard, types.PermissionElevated, types.PermissionAutonomous}
	edit := func(path string) string { return `"kind":"edit","locations":[{"path":"` + path + `"}]` }
	read := func(path string) string { return strings.Replace(edit(path), "edit", "read", 1) }
	for lowest, calls := range [][]string{{
		`"kind":"read"`, `"kind":"search"`, read("DIR/notes"), read(".env.example"), read("a.envy"),
		`"kind":"other","title":"mcp__crux__send"`,
		`"kind":"other","title":"crux_wait"`,
		`"kind":"other","title":"crux_add_tasks"`, `"kind":"other","title":"mcp__crux__report_task"`,
		`"title":"Tool: crux/send" then "title":"Approve MCP tool call"`,
		`"kind":"execute","title":"crux: send","_meta":{"is_mcp_tool_call":true} then "kind":"execute"`,
		`"kind":"other","toolCallId":"mcp_crux_send__mcp_crux_send_1_0","title":"send (crux MCP Server)"`,
	}, {
		edit("DIR/new/file"), edit("file"),
		`"kind":"execute","rawInput":{"command":"go test ./..."}`,
		`"kind":"execute","rawInput":{"command":["/bin/bash","-lc","go test"]}`,
		`"kind":"execute","toolCallId":"run_shell_command__1","title":"go test"`,
	}, {
		`"kind":"execute","rawInput":{"command":"go test; make"}`,
		`"kind":"execute","rawInput":{"command":["./bash","-lc","go test"]}`,
		`"kind":"execute","title":"go test","rawInput":{"command":"make"}`,
		`"kind":"execute","title":"go test"`,
		`"kind":"execute","rawInput":{"command":"go test","cwd":"/"}`,
		`"kind":"execute","title":"crux: send"`,
		`"kind":"execute","title":"mcp__crux__send"`,
		`"title":"mcp__crux__send" then "kind":"execute"`,
	}, {
		edit("DIR-other/file"), edit("DIR/link/file"), edit("DIR/link/../file"), edit("DIR/dangling"), edit("~/file"),
		edit("file") + `,"rawInput":{"changes":{"file":{"move_path":"/elsewhere"}}}`,
		read("DIR/.env"), read("web/prod.env.local"), read("DIR/link/key"), read("~/.ssh/key"),
		`"kind":"edit"`, `"kind":"fetch"`, `"kind":"switch_mode"`,
		`"kind":"other","title":"mcp__crux__other__send"`,
		`"kind":"execute","title":"db: drop","_meta":{"is_mcp_tool_call":true} then "kind":"execute"`,
		`"kind":"execute","title":"bash" then "kind":"other","title":"crux_send"`,
		`"kind":"other","toolCallId":"mcp_shell_run__1","title":"mcp__crux__send"`,
	}} {
		for _, text := range calls {
			call := parseToolCall(t, strings.ReplaceAll(text, "DIR", dir))
			for i, tier := range tiers {
				settings := session.Settings{Dir: dir, Permission: tier, Allow: []string{"go test"}, Tools: []string{"crux"}}
				if got := tierAllows(settings, false, call); got != (i >= lowest) {
					t.Errorf("%s allows %s: %v", tier, text, got)
				}
				if got := tierAllows(settings, true, call); got != (call.isCruxTool || tier == types.PermissionAutonomous) {
					t.Errorf("%s allows %s, which the agent's own rules ask about: %v", tier, text, got)
				}
			}
		}
	}
}

func TestASummaryHidesNothing(t *testing.T) {
	for call, want := range map[string]string{
		`"kind":"execute","title":"Build","rawInput":{"command":"make all"}`:    "Build: make all",
		`"kind":"edit","title":"Write a","content":[{"path":"/x/a"}]`:           "Write a: /x/a",
		`"title":"deploy","rawInput":{"to":"live"}`:                             `deploy: {"to":"live"}`,
		`"title":"deploy","content":[{"content":{"type":"text","text":"now"}}]`: "deploy: now",
	} {
		equal(t, parseToolCall(t, call).summary(), want)
	}
}
