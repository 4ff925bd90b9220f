package acp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"crux/e2e/testprog"
	"crux/internal/connector/session"
	"crux/internal/proc"
	"crux/pkg/types"
)

var fakeAgent string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "crux-acp-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	fakeAgent = filepath.Join(dir, "fakeacp")
	if err := testprog.Build(fakeAgent, "crux/e2e/fakeacp"); err != nil {
		panic(err)
	}
	m.Run()
}

// recordingClient records updates, and hands them and requests to its functions.
type recordingClient struct {
	shown  []string
	onShow func(session.Update)
	permit func(context.Context, session.PermissionRequest) bool
}

func (w *recordingClient) Show(update session.Update) {
	w.shown = append(w.shown, string(update.Kind)+":"+update.Text)
	if w.onShow != nil {
		w.onShow(update)
	}
}

func (w *recordingClient) Permit(ctx context.Context, request session.PermissionRequest) bool {
	return w.permit(ctx, request)
}

type testAgent struct {
	*Agent
	*recordingClient
	t  *testing.T
	id string
}

func launch(t *testing.T, settings session.Settings, env []string, args ...string) (testAgent, error) {
	t.Helper()
	r := testAgent{recordingClient: &recordingClient{}, t: t}
	var err error
	if r.Agent, err = Start(t.Context(), Program{Path: fakeAgent, Args: args, Env: append(env, "SOME_TOKEN=hunter2hunter2")}, settings, r.recordingClient); err != nil {
		return r, err
	}
	t.Cleanup(r.Close)
	r.id, err = r.NewSession(t.Context(), t.TempDir(), settings.Resume)
	return r, err
}

func start(t *testing.T, settings session.Settings, env ...string) testAgent {
	t.Helper()
	r, err := launch(t, settings, env)
	must(t, err)
	return r
}

func (r testAgent) prompt(prompt string) string {
	r.t.Helper()
	reply, err := r.Prompt(r.t.Context(), prompt, false, r.permit != nil)
	must(r.t, err)
	return reply.Cut.Mark(reply.Text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %.500v, want %.500v", got, want)
	}
}

func contains(t *testing.T, value any, part string) {
	t.Helper()
	if text := fmt.Sprint(value); !strings.Contains(text, part) {
		t.Fatalf("%.2000q lacks %q", text, part)
	}
}

func TestATurnStreams(t *testing.T) {
	r := start(t, session.Settings{Model: "large"})
	equal(t, r.prompt("think hm ; plan a,b ; say o ; say ne ; tool grep ; say two"), "one\n\ntwo")
	equal(t, strings.Join(r.shown, "|"), "thought:hm|plan:[x] a\n[ ] b|text:o|text:ne|tool:grep|tool:|text:two")
	contains(t, r.prompt("state"), "default large")
	_, err := launch(t, session.Settings{Model: "unknown"}, nil)
	contains(t, err, "no such model")
}

func TestHowATurnEnds(t *testing.T) {
	for prompt, c := range map[string]struct {
		reply, err string
		gone       bool
	}{
		"junk Loading... ; junk {} ; noise 2 ; say ok":  {reply: "ok"},
		"say ok ; stop max_tokens":                      {reply: types.CutByTokens.Mark("ok")},
		"say ok ; stop tired":                           {reply: types.Cut(`the agent stopped for a reason unknown to crux ("tired")`).Mark("ok")},
		"say Do ; dots { 1 of 2 ; say  NOT ; dots done": {reply: "Do NOT"},
		"say a ; echo b ; say c":                        {reply: "ab", err: "cannot tell its log from its answer"},
		"say a ; torn b ; hang":                         {reply: "a", err: "broke into"},
		"say a ; aside b ; say c ; late d":              {reply: "ac"},
		"say a ; bare b ; say c":                        {reply: "a", err: "not JSON-RPC"},
		`raw a\ud83d ; raw \ude00\\ud83d ; say b`:       {reply: `a😀\ud83db`},
		`junk {"method":"session/update"} ; say a`:      {reply: "a"},
		"say a ; stale ; say b":                         {reply: "ab"},
		"say a ; ask execute make ; stop cancelled":     {reply: types.CutByRejection.Mark("a\n\nreject")},
		"fail Claude Code process exited with code 1":   {err: "code 1", gone: true},
		"stop max_turn_requests":                        {reply: types.CutBySteps.Note()},
		"stop refusal":                                  {err: "refused"},
		"stop cancelled":                                {err: "by itself"},
		"fail API Error: 429":                           {err: `API Error: 429 (error -32603) {"detail":"scripted"}`},
		"say half ; noise 1 ; exit 3 bad $SOME_TOKEN":   {reply: "half", err: "(exit status 3)", gone: true},
		"junk not json ; exit 0":                        {err: "not json", gone: true},
	} {
		t.Run(prompt, func(t *testing.T) {
			t.Parallel()
			r := start(t, session.Settings{})
			reply, err := r.Prompt(t.Context(), prompt, false, false)
			equal(t, strings.HasPrefix(reply.Cut.Mark(reply.Text), c.reply), true)
			equal(t, err != nil || reply.Cut.Mark(reply.Text) == c.reply, true)
			equal(t, errors.As(err, new(session.NoRetryError)), err != nil && !strings.Contains(prompt, "API Error"))
			equal(t, err != nil, c.err != "")
			contains(t, err, c.err)
			equal(t, strings.Contains(fmt.Sprint(err), "hunter2"), false)
			equal(t, r.HasEnded(), c.gone)
		})
	}
}

func TestALongLineArrives(t *testing.T) {
	t.Parallel()
	equal(t, len(start(t, session.Settings{}).prompt("big 20")), 20<<20)
}

func TestALineHasALimit(t *testing.T) {
	_, err := readLine(bufio.NewReader(strings.NewReader(strings.Repeat("x", 20000)+"\n")), 10000)
	equal(t, err, bufio.ErrBufferFull)
}

func TestABurstOutlivesItsSender(t *testing.T) {
	t.Parallel()
	r := start(t, session.Settings{})
	r.onShow = func(update session.Update) {
		if update.Text == "4990\n" { // as slow as a client can be: the agent ends meanwhile
			<-r.child.exited
		}
	}
	var want strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&want, i+1)
	}
	equal(t, r.prompt("leave ; burst 5000"), want.String())
	equal(t, len(r.shown), 5000)
	equal(t, r.HasEnded(), true)
	_, err := r.Prompt(t.Context(), "say more", false, false)
	contains(t, err, "exit status 0")
}

func TestNoProcessIsLeft(t *testing.T) {
	for _, dies := range []bool{false, true} {
		r := start(t, session.Settings{})
		orphan, err := strconv.Atoi(r.prompt("orphan"))
		must(t, err)
		if dies {
			_, err = r.Prompt(t.Context(), "exit 1 oh no", false, false)
			contains(t, err, "oh no")
		} else {
			r.Close()
		}
		must(t, proc.WaitForExit(orphan, time.Minute))
		equal(t, syscall.Kill(r.child.cmd.Process.Pid, 0), error(syscall.ESRCH))
	}
}

func TestCancel(t *testing.T) {
	for prompt, gone := range map[string]bool{"say a ; hang": false, "ask execute make": false, "freeze a": true} {
		t.Run(prompt, func(t *testing.T) {
			t.Parallel()
			r := start(t, session.Settings{})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			r.onShow = func(update session.Update) {
				if update.Kind == session.Text {
					cancel()
				}
			}
			r.permit = func(ctx context.Context, _ session.PermissionRequest) bool {
				cancel()
				<-ctx.Done()
				return true
			}
			reply, err := r.Prompt(ctx, prompt, false, true)
			equal(t, errors.Is(err, context.Canceled), true)
			equal(t, reply.Text, map[bool]string{true: "cancelled", false: "a"}[strings.HasPrefix(prompt, "ask")])
			equal(t, r.HasEnded(), gone)
			if !gone {
				equal(t, r.prompt("recall"), prompt)
			}
		})
	}
}

func TestAStartThatFails(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := Start(ctx, Program{Path: fakeAgent, Args: []string{"-mute"}}, session.Settings{}, nil)
	contains(t, err, "fakeacp did not answer initialize")
	equal(t, errors.Is(err, context.DeadlineExceeded), true)
	_, err = launch(t, session.Settings{}, nil, "-wrong")
	contains(t, err, "exit status 2")
	_, err = Start(t.Context(), Program{Path: fakeAgent + "-missing"}, session.Settings{}, nil)
	contains(t, err, "no such file")
}

func TestLoad(t *testing.T) {
	t.Parallel()
	log := "FAKEACP_LOG=" + filepath.Join(t.TempDir(), "log")
	first := start(t, session.Settings{}, log)
	first.prompt("say one")
	second := start(t, session.Settings{Resume: first.id}, log)
	equal(t, second.id, first.id)
	equal(t, second.prompt("recall"), "say one")
	equal(t, len(second.shown), 1)

	contains(t, start(t, session.Settings{Resume: "lost"}, log).shown, "no such session")
	unable, err := launch(t, session.Settings{Resume: first.id}, []string{log}, "-no-load")
	must(t, err)
	contains(t, unable.shown, "cannot load")
	equal(t, unable.prompt("recall"), "")
}

func TestALateReplayIsNoReply(t *testing.T) {
	t.Parallel()
	log := "FAKEACP_LOG=" + filepath.Join(t.TempDir(), "log")
	first := start(t, session.Settings{}, log)
	equal(t, first.prompt("user a note ; say one"), "one") // a new session has no history
	second, err := launch(t, session.Settings{Resume: first.id}, []string{log}, "-slow-replay")
	must(t, err)
	equal(t, second.prompt("user ; work 300 ; say two"), "two")
	_, err = second.Prompt(t.Context(), "user an old question ; say an old answer ; say three", false, false)
	contains(t, err, "still replaying")
}

func TestAnUnreadableUpdateFailsTheTurn(t *testing.T) {
	t.Parallel()
	r := start(t, session.Settings{})
	const says = `{"sessionUpdate":"agent_message_chunk"`
	for _, update := range []string{
		says + `,"content":[{"type":"text","text":"NOT"}]}`, says + `,"content":"NOT"}`, says + `,"text":"NOT"}`,
		says + `,"content":{"type":"text","text":["NOT"]}}`, says + `,"content":{"type":"text","value":"NOT"}}`,
		`[` + says + `}]`, `{"content":{"type":"text","text":"NOT"}}`,
	} {
		_, err := r.Prompt(t.Context(), "say Do ; update "+update+" ; say merge", false, false)
		contains(t, err, "an update that crux cannot read")
	}
	equal(t, r.prompt(`say a ; update {"sessionUpdate":"weather","content":[1]} ; update `+says+`,"messageId":1,"content":{"text":"b"}}`), "ab")
}

func TestSignIn(t *testing.T) {
	_, err := launch(t, session.Settings{Resume: "kept"}, nil, "-locked")
	contains(t, err, "sign in there, or set FAKE_API_KEY")
	_, err = launch(t, session.Settings{}, []string{"FAKE_API_KEY=dummy"}, "-locked")
	must(t, err)
}

func TestTheServerGetsItsIdentity(t *testing.T) {
	out := filepath.Join(t.TempDir(), "env")
	r := start(t, session.Settings{
		Permission: types.PermissionReadonly, Tools: []string{"/bin/sh", "-c", `echo "$SOME_TOKEN/$OTHER" >"$0"`, out}, Identity: []string{"SOME_TOKEN"},
	}, "OTHER=x")
	r.prompt("call team")
	got, err := os.ReadFile(out)
	must(t, err)
	equal(t, string(got), "hunter2hunter2/\n")
}

func TestWhoAnswersARequest(t *testing.T) {
	r := start(t, session.Settings{Permission: types.PermissionStandard})
	equal(t, r.prompt("ask execute make"), "reject")
	contains(t, r.shown, "warning:rejected, as nobody is here to approve it: make")
	reply, err := r.Prompt(t.Context(), "ask execute make", true, false)
	must(t, err)
	equal(t, reply.Text, "once")
	r.permit = func(_ context.Context, request session.PermissionRequest) bool { return request.Summary == "make" }
	equal(t, r.prompt("ask execute make ; ask execute rm"), "once\n\nreject")

	r = start(t, session.Settings{Permission: types.PermissionReadonly})
	r.permit = func(context.Context, session.PermissionRequest) bool { return true }
	equal(t, r.prompt("ask read a ; ask edit a"), "once\n\nreject")
}
