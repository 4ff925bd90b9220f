package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

func TestANewMessageIDBeginsAParagraph(t *testing.T) {
	turn := &turn{ctx: t.Context(), client: nobody{}}
	for _, chunk := range [][2]string{{`"a"`, "o"}, {"null", "n"}, {`"a"`, "e"}, {`"b"`, "two"}} {
		turn.update(fmt.Appendf(nil, `{"update":{"sessionUpdate":"agent_message_chunk","messageId":%s,"content":{"type":"text","text":%q}}}`, chunk[0], chunk[1]))
	}
	equal(t, turn.answer().Text, "one\n\ntwo")
}

func TestNullLeavesAToolCallAsItWas(t *testing.T) {
	call := parse(t, `"kind":"execute","title":"Build","rawInput":{"command":"make all"} then "kind":null,"title":null,"rawInput":null`)
	equal(t, call.summary(), "Build: make all")
}

func TestAModeIsFoundInAGroup(t *testing.T) {
	r := start(t, session.Settings{Permission: types.PermissionReadonly})
	var opened opening
	must(t, json.Unmarshal([]byte(`{"configOptions":[{"id":"mode","currentValue":"yolo","options":[
		{"group":"loose","options":[{"value":"yolo"}]},{"group":"strict","options":[{"value":"read-only"}]}]}]}`), &opened))
	must(t, r.setMode(t.Context(), opened))
	contains(t, r.say("state"), "read-only")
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
		var opened opening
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
			r.offer.AgentInfo.Name = test.agent
			err := r.setMode(t.Context(), opened)
			if (err != nil) != (want == refused) || err == nil && !slices.Contains(strings.Fields(r.say("state")), want) {
				t.Errorf("%s, %s: got %q, %v; want %s", test.agent, tier, r.say("state"), err, want)
			}
			r.Close()
		}
	}
}

func TestCodexKeepsTheUsersConfigBesideOurTools(t *testing.T) {
	env := withCodexTools([]string{`CODEX_CONFIG={"model":"gpt-6-sol"}`}, session.Settings{Command: []string{"codex-acp"}, Tools: []string{"crux", "mcp"}})
	contains(t, lookup(env, codexVariable), `"model":"gpt-6-sol"`)
	contains(t, lookup(env, codexVariable), `"omit_tools_from":["deferred"]`)
}

func TestAKeyNeverReplacesAGeminiLogin(t *testing.T) {
	for settings, signsIn := range map[string]bool{`{}`: true, `{"security": {"auth": {"selectedType": "oauth-personal"}}}`: false} {
		home := t.TempDir()
		must(t, os.Mkdir(filepath.Join(home, ".gemini"), 0o700))
		must(t, os.WriteFile(filepath.Join(home, ".gemini", "settings.json"), []byte(settings), 0o600))
		a, err := Start(t.Context(), Program{Path: fake, Args: []string{"-locked"}, Env: []string{"HOME=" + home, "FAKE_API_KEY=dummy"}}, session.Settings{}, nil)
		must(t, err)
		t.Cleanup(a.Close)
		a.offer.AgentInfo.Name = "gemini-cli"
		_, err = a.NewSession(t.Context(), t.TempDir(), "")
		equal(t, err == nil, signsIn)
	}
}
