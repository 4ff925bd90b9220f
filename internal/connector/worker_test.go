package connector_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
)

// turnScript is a connector whose turn is body, which starts on line 2.
func turnScript(body string) catalog.Script {
	return catalog.Script{ShortName: "try", Path: "try.lua", Source: `local function turn(ctx, state, prompt)
` + body + `
end
return { name = "Try", short_name = "try", fingerprint = function() return { available = true } end, session_transact = turn }`}
}

// recordingClient records updates, and passes each to onUpdate.
type recordingClient struct {
	mutex    sync.Mutex
	updates  []session.Update
	onUpdate func(session.Update)
	permit   func(context.Context, session.PermissionRequest) bool
}

func (a *recordingClient) Show(update session.Update) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.updates = append(a.updates, update)
	if a.onUpdate != nil {
		a.onUpdate(update)
	}
}

func (a *recordingClient) Permit(ctx context.Context, request session.PermissionRequest) bool {
	return a.permit(ctx, request)
}

func (a *recordingClient) recorded() []session.Update {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.Clone(a.updates)
}

// isolateCache keeps a test's fingerprints out of the user's cache.
func isolateCache(t testing.TB) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
}

func openTurns(t testing.TB, body string, client session.Client) *connector.Session {
	t.Helper()
	isolateCache(t)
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
	if got := opened.Conversation(); got != "42" || opened.HasEnded() {
		t.Errorf("conversation %q, gone %v", got, opened.HasEnded())
	}
}

func TestUpdatesArriveInOrderBeforeALargeReply(t *testing.T) {
	client := &recordingClient{}
	opened := openTurns(t, `
		io.write("junk") io.stderr:write("junk") io.read() os.execute("echo junk; echo junk >&4; cat <&3; cat")
		for i = 1, 5000 do praxis.stream("text", i) end
		print("done", nil)
		return { response = string.rep("x", 20 * 2^20) }`, client)
	wantReply(t, opened, "", strings.Repeat("x", 20<<20))
	var want []session.Update
	for i := range 5000 {
		want = append(want, session.Update{Kind: session.Text, Text: strconv.Itoa(i + 1)})
	}
	if got := client.recorded(); !slices.Equal(got, append(want, session.Update{Kind: session.Info, Text: "done\tnil"})) {
		t.Errorf("got %d updates, ending in %v", len(got), got[max(0, len(got)-2):])
	}
}

// dispatchByIndex makes a turn that runs the body whose index is the prompt, each on line index+2.
func dispatchByIndex(bodies []string) (turn string) {
	for i, body := range bodies {
		turn += fmt.Sprintf("if prompt == '%d' then %s end\n", i, body)
	}
	return turn + `state.session_id = "kept" return "pong"`
}

func TestAnErrorNamesTheScriptsLine(t *testing.T) {
	cases := []struct{ body, want string }{
		{`error("100% wrong")`, "100% wrong"},
		{`error("plain", 0)`, "plain"},
		{`error({ code = 7 })`, `{"code":7}`},
		{`return missing.field`, "attempt to index"},
		{`local function f() return 1 + f() end f()`, "stack overflow"},
		{`local function f() return f() end f()`, "stack overflow"},
		{`local function f() assert(pcall(f)) end f()`, "stack overflow"},
		{`local t = setmetatable({}, { __index = function(t, k) return t[k] end }) return t.x`, "stack overflow"},
		{`coroutine.wrap(function() error("inside") end)()`, "inside"},
		{`os.exit(0)`, "cannot call os.exit"},
		{`require("socket")`, `module "socket" not found`},
		{`return require("praxis.helpers").dedup(true)`, "praxis/helpers"},
		{`return praxis.acp_prompt("none", "hi")`, "not a handle"},
		{`praxis.acp_start({ program = "/no/such/agent" })`, "/no/such/agent"},
		{`return ("x"):rep(1e12)`, "out of memory"},
		{`local t, s = {}, ("x"):rep(2^20) for i = 1, 1e3 do t[i] = s end return table.concat(t)`, "out of memory"},
		// Buffers that are never written to fill the heap without the race detector's cost for each byte.
		{`local t = {} for i = 1, 9 do t[i] = io.open("/dev/null", "w") t[i]:setvbuf("full", 2^26) end praxis.sleep_ms(1e6)`, "out of memory"},
	}
	var bodies []string
	for _, c := range cases {
		bodies = append(bodies, c.body)
	}
	opened := openTurns(t, dispatchByIndex(bodies), nil)
	for i, c := range cases {
		wantReply(t, opened, "ping", "pong")
		_, err := opened.Prompt(t.Context(), strconv.Itoa(i))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, fmt.Sprintf("try.lua:%d: ", i+2)) || !strings.Contains(got, c.want) || strings.Contains(got, "\n") {
			t.Errorf("%s: got %.300q, want line %d and %q", c.body, got, i+2, c.want)
		}
	}
	if !opened.HasEnded() {
		t.Error("a VM that filled its memory is still in use")
	}
}

func TestAnyTurnCanBeAborted(t *testing.T) {
	const started = `praxis.log_info("started") `
	bodies := []string{
		started + `while true do end`,
		started + `while true do pcall(function() while true do end end) end`,
		started + `coroutine.wrap(function() while true do end end)()`,
		started + `string.find(("a"):rep(200), ".-.-.-.-.-.-.-b")`,
		started + `praxis.sleep_ms(1e300)`,
		started + `os.execute("sleep 600")`,
		`praxis.command_run({ program = "sh", args = { "-c", "echo; sleep 600" }, on_line = print })`,
	}
	cancels := make(chan context.CancelFunc, 1)
	opened := openTurns(t, dispatchByIndex(bodies), &recordingClient{onUpdate: func(session.Update) { (<-cancels)() }})
	wantReply(t, opened, "ping", "pong")
	for i, body := range bodies {
		ctx, cancel := context.WithCancel(t.Context())
		cancels <- cancel
		reply, err := opened.Prompt(ctx, strconv.Itoa(i))
		if !errors.Is(err, context.Canceled) || err.Error() != fmt.Sprintf("try.lua:%d: cancelled", i+2) || reply.Conversation != "kept" || opened.HasEnded() {
			t.Fatalf("%s: got %+v, %v", body, reply, err)
		}
		wantReply(t, opened, "ping", "pong")
	}
}

func TestALibraryCallThatHangsCostsOnlyItsWorker(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	other, opened := openTurns(t, `return "pong"`, nil), openTurns(t, "\nio.open(prompt):read('*a')", nil)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		// The open returns once the script has opened the other end.
		if writer, err := os.OpenFile(fifo, os.O_WRONLY, 0); err == nil {
			t.Cleanup(func() { writer.Close() })
			_, _ = writer.Write(make([]byte, 1<<20)) // and this once it reads
		}
	}()
	if _, err := opened.Prompt(ctx, fifo); !errors.Is(err, context.Canceled) || err.Error() != "try.lua:3: cancelled" || !opened.HasEnded() {
		t.Errorf("got %v, gone %v", err, opened.HasEnded())
	}
	wantReply(t, other, "", "pong")
}

func BenchmarkTurn(b *testing.B) {
	opened := openTurns(b, `return { response = prompt, state = state }`, nil)
	for b.Loop() {
		wantReply(b, opened, "hello", "hello")
	}
}

func BenchmarkFingerprint(b *testing.B) {
	b.Setenv("HOME", b.TempDir())
	b.Setenv("XDG_CACHE_HOME", "")
	for b.Loop() {
		if _, err := connector.FreshFingerprint(b.Context(), turnScript("")); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAReplySaysThatItIsCut(t *testing.T) {
	opened := openTurns(t, `
		if prompt ~= "whole" then praxis.mark_cut("a person\nstopped it") praxis.mark_cut("max_tokens") end
		return prompt`, nil)
	wantReply(t, opened, "half", "half\n\n[crux: this reply was cut, as a person stopped it]")
	wantReply(t, opened, "whole", "whole")
	if _, err := opened.Prompt(t.Context(), " "); !errors.Is(err, session.NoRetryError("there is no reply, as a person stopped it")) {
		t.Errorf("an empty reply that is cut gave %#v", err)
	}
}
