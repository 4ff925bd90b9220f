package connector_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"crux/agents"
	"crux/e2e/testprog"
	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

func sourceScript(source string) catalog.Script {
	return catalog.Script{ShortName: "try", Path: "try.lua", Source: source}
}

func TestDescribeChecksTheShape(t *testing.T) {
	const good = `return { name = "Try", short_name = "try", fingerprint = print, intercept_domains = { "a" } }`
	for source, want := range map[string]string{
		good: "{Try try [fingerprint intercept_domains]}",
		"\xef\xbb\xbf#!/usr/bin/lua\r\n\r\n" + good: "{Try try [",
		"#!lua\r\n\r\nx = = 1":                      "try.lua:3: syntax error near '='",
		"\nreturn 7 // 2":                           "try.lua:2: syntax error near '/' (this is Lua 5.1",
		"\nreturn {\n":                              "try.lua:2: syntax error at the end",
		"\nbreak":                                   "try.lua:2: no loop to break",
		"":                                          "try.lua:1: a connector must return a table, not nil",
		`return { name = "Try" }`:                   "try.lua:1: the connector needs a `short_name`",
		`return { name = "a", short_name = "a" }`: "try.lua:1: the connector's `fingerprint` must be a function",
	} {
		description, err := connector.Describe(t.Context(), sourceScript(source))
		if got := fmt.Sprint(description, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", source, got, want)
		}
	}
}

func TestFingerprintTakesLooseResults(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	for result, want := range map[string]connector.Fingerprint{
		"nil": {}, "{}": {}, "true": {Available: true},
		`{ available = "/a", process_path = "/a", version = 1.5 }`: {Available: true, ProcessPath: "/a", Version: "1.5"},
	} {
		if got, err := connector.FreshFingerprint(t.Context(), sourceScript("return { fingerprint = function() return "+result+" end }")); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", result, got, err)
		}
	}
}

func TestOpenSaysWhyItCannot(t *testing.T) {
	isolateCache(t)
	for source, want := range map[string]string{
		`return { fingerprint = function() end }`:             "try is not available",
		`return { fingerprint = function() return true end }`: "no `session_transact`",
		"return { fingerprint = function() seen = true return true end, session_transact = print,\n" +
			"create_session = function() error(tostring(seen)) end }": "try.lua:2: nil", // a VM of its own
	} {
		if _, err := connector.Open(t.Context(), sourceScript(source), session.Settings{}, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCallPassesTheContext(t *testing.T) {
	script := sourceScript(`return { recon = function(ctx) return ctx end }`)
	got, err := connector.Call(t.Context(), script, "recon", connector.CallOptions{ProcessPath: "/a", Semantic: true, Settings: session.Settings{
		Home: "/h", Browser: types.Browser{SignIn: "#in", Port: 1},
		Dir: "/", Permission: types.PermissionAutonomous, Args: []string{"-v"}, Resume: "old", Tools: []string{"crux", "mcp"}, Identity: []string{"ID"},
	}}, nil)
	const want = `{"allow":null,"args":["-v"],"browser":{"port":1,"sign_in":"#in"},"command":null,"home":"/h","interactive":false,"is_semantic":true,` +
		`"mcp_server":{"args":["mcp"],"command":"crux","env_names":["ID"]},` +
		`"permission":"autonomous","process_path":"/a","session_id":"old","sign_in_only":false,"working_dir":"/","yolo_mode":true}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := connector.Call(t.Context(), script, "intercept_domains", connector.CallOptions{}, nil); err != nil || string(got) != "null" {
		t.Errorf("a missing function gave %s, %v", got, err)
	}
}

func TestCloseAbortsATurnAndRunsSessionClose(t *testing.T) {
	isolateCache(t)
	dir := t.TempDir()
	started := make(chan struct{})
	opened, err := connector.Open(t.Context(), sourceScript(`return { fingerprint = function() return true end,
		create_session = function() return { file = "closed" } end,
		session_transact = function() print() while true do end end,
		session_close = function(_, state) io.open(state.file, "w"):close() end }`),
		session.Settings{Dir: dir}, &recordingClient{onUpdate: func(session.Update) { close(started) }})
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		<-started
		opened.Close()
	}()
	_, err = opened.Prompt(t.Context(), "")
	opened.Close()
	if _, missing := os.Stat(filepath.Join(dir, "closed")); !errors.Is(err, context.Canceled) || missing != nil {
		t.Errorf("got %v and %v", err, missing)
	}
}

func TestAnACPSessionThroughTheWorker(t *testing.T) {
	agent := filepath.Join(t.TempDir(), "fakeacp")
	if err := testprog.Build(agent, "crux/e2e/fakeacp"); err != nil {
		t.Fatal(err)
	}
	isolateCache(t)
	script, err := catalog.Find("acp", "")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	withdrawn := make(chan struct{})
	client := &recordingClient{permit: func(asking context.Context, request session.PermissionRequest) bool {
		if strings.Contains(request.Summary, "never") {
			cancel()
			<-asking.Done()
			close(withdrawn)
		}
		return asking.Err() == nil
	}}
	settings := session.Settings{Dir: t.TempDir(), Command: []string{agent}, Permission: types.PermissionStandard, Interactive: true}
	opened, err := connector.Open(t.Context(), script, settings, client)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	wantReply(t, opened, "ask execute make deploy", "once")
	if reply, err := opened.Prompt(ctx, "ask execute make never"); !errors.Is(err, context.Canceled) || reply.Conversation == "" || opened.HasEnded() {
		t.Fatalf("got %+v, %v", reply, err)
	}
	<-withdrawn
	reply, _ := opened.Prompt(t.Context(), "pid")
	pid := processIDs(t, reply.Text)[0]
	_ = syscall.Kill(pid, syscall.SIGKILL)
	if _, err := opened.Prompt(t.Context(), "say hi"); err == nil || !opened.HasEnded() {
		t.Errorf("after the agent's death: %v, gone %v", err, opened.HasEnded())
	}
}

func TestABuiltInFailsWithNoPosition(t *testing.T) {
	isolateCache(t)
	for _, c := range []struct {
		file, edit string
		command    []string
		want       string
	}{
		{"browser.lua", "", nil, "plugin browser needs"},
		{"acp.lua", "", []string{"false"}, "false ended"},
		{"acp.lua", "-- a user's copy\n", []string{"false"}, "acp.lua:"},
	} {
		source, _ := agents.Files.ReadFile(c.file)
		script := catalog.Script{ShortName: "try", Path: c.file, Source: c.edit + string(source)}
		if _, err := connector.Open(t.Context(), script, session.Settings{Command: c.command}, nil); !strings.HasPrefix(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s…", err, c.want)
		}
	}
}
