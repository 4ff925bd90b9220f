package connector_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"crux/internal/catalog"
	"crux/internal/connector"
	"crux/internal/session"
)

// turnScript is a connector whose turn is body, which starts on line 2.
func turnScript(body string) catalog.Script {
	return catalog.Script{ShortName: "try", Path: "try.lua", Source: `local function turn(ctx, state, prompt)
` + body + `
end
return { name = "Try", short_name = "try", fingerprint = function() return { available = true } end, session_transact = turn }`}
}

// audience records updates, and passes each to react.
type audience struct {
	mutex   sync.Mutex
	updates []session.Update
	react   func(session.Update)
	permit  func(context.Context, session.Request) bool
}

func (a *audience) Show(update session.Update) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.updates = append(a.updates, update); a.react != nil {
		a.react(update)
	}
}

func (a *audience) Permit(ctx context.Context, request session.Request) bool {
	return a.permit(ctx, request)
}

func (a *audience) seen() []session.Update {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.Clone(a.updates)
}

func openTurns(t testing.TB, body string, client session.Client) *connector.Session {
	t.Helper()
	opened, err := connector.Open(t.Context(), turnScript(body), session.Settings{Dir: t.TempDir()}, client)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return opened
}

func wantReply(t testing.TB, opened *connector.Session, prompt, want string) {
	t.Helper()
	if reply, err := opened.Prompt(t.Context(), prompt); err != nil || reply.Text != want {
		t.Fatalf("got %.200q, %v; want %.200q", reply.Text, err, want)
	}
}

func TestStatePassesFromTurnToTurn(t *testing.T) {
	opened := openTurns(t, `
		if prompt == "replace" then return { response = 1, state = { said = "", session_id = 42 } } end
		if prompt == "nothing" then return end
		state.said = (state.said or "") .. prompt
		return { response = state.said }`, nil)
	for _, turn := range [][2]string{{"a", "a"}, {"nothing", ""}, {"\xff\x00", "a\xff\x00"}, {"replace", "1"}, {"b", "b"}} {
		wantReply(t, opened, turn[0], turn[1])
	}
	if got := opened.Conversation(); got != "42" || opened.Gone() {
		t.Errorf("conversation %q, gone %v", got, opened.Gone())
	}
}
