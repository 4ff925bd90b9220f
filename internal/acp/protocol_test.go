package acp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"crux/internal/session"
	"crux/pkg/types"
)

func TestANewMessageIDBeginsAParagraph(t *testing.T) {
	turn := &turn{ctx: t.Context(), client: nobody{}}
	for _, chunk := range [][2]string{{`"a"`, "o"}, {"null", "n"}, {`"a"`, "e"}, {`"b"`, "two"}} {
		turn.update(fmt.Appendf(nil, `{"update":{"sessionUpdate":"agent_message_chunk","messageId":%s,"content":{"type":"text","text":%q}}}`, chunk[0], chunk[1]))
	}
	equal(t, turn.answer(), "one\n\ntwo")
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
