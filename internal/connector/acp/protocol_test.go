package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

func TestANewMessageIDBeginsAParagraph(t *testing.T) {
	turn := &turn{ctx: t.Context(), client: nopClient{}}
	for _, chunk := range [][2]string{{`"a"`, "o"}, {"null", "n"}, {`"a"`, "e"}, {`"b"`, "two"}} {
		turn.handleUpdate(fmt.Appendf(nil, `{"update":{"sessionUpdate":"agent_message_chunk","messageId":%s,"content":{"type":"text","text":%q}}}`, chunk[0], chunk[1]))
	}
	equal(t, turn.answer().Text, "one\n\ntwo")
}

func TestNullLeavesAToolCallAsItWas(t *testing.T) {
	call := parseToolCall(t, `"kind":"execute","title":"Build","rawInput":{"command":"make all"} then "kind":null,"title":null,"rawInput":null`)
	equal(t, call.summary(), "Build: make all")
}

func TestAModeIsFoundInAGroup(t *testing.T) {
	r := start(t, session.Settings{Permission: types.PermissionReadonly})
	var opened sessionResponse
	must(t, json.Unmarshal([]byte(`{"configOptions":[{"id":"mode","currentValue":"yolo","options":[
		{"group":"loose","options":[{"value":"yolo"}]},{"group":"strict","options":[{"value":"read-only"}]}]}]}`), &opened))
	must(t, r.setMode(t.Context(), opened))
	contains(t, r.prompt("state"), "read-only")
}

func TestModesOfRealAgents(t *testing.T) {
	const refused, kept = "refused", "yolo" // the scripted agent's own mode
	for _, test := range []struct {
		// The first mode is the current one.
		agent, modes                   string
		readonly, standard, autonomous string
	}{
		{"codex-acp", "read-only auto full-access", kept, "auto", "full-access"},
		{"codex-acp 2", "agent read-only workspace-write agent-full-access", "read-only", "workspace-write", "agent-full-access"},
		{"codex-acp 2 under a policy", "agent read-only", "read-only", "read-only", kept},
		{"claude-agent-acp", "auto default acceptEdits plan bypassPermissions", "default", "default", kept},
		{"cursor", "ask agent plan", kept, "agent", "agent"},
		{"with addresses", "x#autopilot x#agent x#plan", "x#plan", "x#agent", kept},
		{openCodeName, "mine build plan", "plan", kept, kept},
		{openCodeName, "mine", kept, kept, kept},
		{"partly known", "code ask", "ask", kept, kept},
		{"unknown", "turbo careful", refused, refused, kept},
		{"without modes", "", kept, kept, kept},
	} {
		var opened sessionResponse
		for _, mode := range strings.Fields(test.modes) {
			opened.Modes.CurrentModeID = cmp.Or(opened.Modes.CurrentModeID, mode)
			opened.Modes.AvailableModes = append(opened.Modes.AvailableModes, struct{ ID string }{mode})
		}
		for tier, want := range map[types.Permission]string{
			types.PermissionReadonly: test.readonly, types.PermissionStandard: test.standard,
			types.PermissionElevated: test.standard, types.PermissionAutonomous: test.autonomous,
		} {
			r := start(t, session.Settings{Permission: types.PermissionAutonomous})
			r.settings.Permission = tier
			r.info.AgentInfo.Name = test.agent
			err := r.setMode(t.Context(), opened)
			if (err != nil) != (want == refused) || err == nil && !slices.Contains(strings.Fields(r.prompt("state")), want) {
				t.Errorf("%s, %s: got %q, %v; want %s", test.agent, tier, r.prompt("state"), err, want)
			}
			r.Close()
		}
	}
}
