//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/proc"
	"crux/pkg/types"
)

// acpEditor is the SDK's client, talking to `crux acp`.
type acpEditor struct {
	sdk.Client
	tm    *team
	ctx   context.Context
	conn  *sdk.ClientSideConnection
	stdin io.Closer
	wait  func() error
	// asked gets the title of each permission request, and answers the option to pick.
	asked, answers chan string

	mu    sync.Mutex
	shown map[sdk.SessionId]string
	// calls holds every tool call, with its latest status.
	calls []sdk.SessionUpdateToolCall
}

func (tm *team) openEditor(args ...string) *acpEditor {
	tm.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	cmd := exec.CommandContext(ctx, cruxBinary, append([]string{"acp"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = tm.root, tm.environ(), os.Stderr
	stdin, err := cmd.StdinPipe()
	must(tm, err)
	stdout, err := cmd.StdoutPipe()
	must(tm, err)
	must(tm, cmd.Start())
	e := &acpEditor{
		tm: tm, ctx: ctx, stdin: stdin, wait: sync.OnceValue(cmd.Wait),
		asked: make(chan string, 8), answers: make(chan string), shown: map[sdk.SessionId]string{},
	}
	tm.Cleanup(cancel)
	tm.Cleanup(e.quit)
	e.conn = sdk.NewClientSideConnection(e, stdin, stdout)
	e.conn.SetLogger(slog.New(slog.DiscardHandler))
	_, err = e.conn.Initialize(ctx, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	must(tm, err)
	return e
}

func (e *acpEditor) quit() {
	_ = e.stdin.Close()
	must(e.tm, e.wait())
}

func (e *acpEditor) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch u := n.Update; {
	case u.AgentMessageChunk != nil:
		e.shown[n.SessionId] += u.AgentMessageChunk.Content.Text.Text
	case u.AgentThoughtChunk != nil:
		e.shown[n.SessionId] += "(" + u.AgentThoughtChunk.Content.Text.Text + ")"
	case u.ToolCall != nil:
		e.shown[n.SessionId] += "<" + u.ToolCall.Title + ">"
		e.calls = append(e.calls, *u.ToolCall)
	case u.ToolCallUpdate != nil:
		call := &e.calls[slices.IndexFunc(e.calls, func(c sdk.SessionUpdateToolCall) bool { return c.ToolCallId == u.ToolCallUpdate.ToolCallId })]
		call.Status, _ = u.ToolCallUpdate.Status.Value()
	case u.Plan != nil:
		for _, entry := range u.Plan.Entries {
			e.shown[n.SessionId] += fmt.Sprintf("[%s %s]", entry.Content, entry.Status)
		}
	}
	return nil
}

func (e *acpEditor) RequestPermission(ctx context.Context, r sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	title, _ := r.ToolCall.Title.Value()
	e.asked <- title
	select {
	case option := <-e.answers:
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(sdk.PermissionOptionId(option))}, nil
	case <-ctx.Done():
		e.asked <- "withdrawn"
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
	}
}

func (e *acpEditor) question() string {
	select {
	case title := <-e.asked:
		return title
	case <-e.ctx.Done():
		e.tm.Fatal("the editor was not asked")
		return ""
	}
}

func (e *acpEditor) session() sdk.SessionId {
	e.tm.Helper()
	opened, err := e.conn.NewSession(e.ctx, sdk.NewSessionRequest{Cwd: e.tm.root, McpServers: []sdk.McpServer{}})
	must(e.tm, err)
	return opened.SessionId
}

// begin starts a turn. Its result is all that was shown, and then any unusual end.
func (e *acpEditor) begin(id sdk.SessionId, text string, before ...sdk.ContentBlock) <-chan string {
	result := make(chan string, 1)
	go func() {
		answer, err := e.conn.Prompt(e.ctx, sdk.PromptRequest{SessionId: id, Prompt: append(before, sdk.TextBlock(text))})
		e.mu.Lock()
		defer e.mu.Unlock()
		shown := e.shown[id]
		delete(e.shown, id)
		if err != nil {
			shown += err.Error()
		} else if answer.StopReason != sdk.StopReasonEndTurn {
			shown += "!" + string(answer.StopReason)
		}
		result <- shown
	}()
	return result
}

// takeCalls returns how the tool calls since the last time stand.
func (e *acpEditor) takeCalls() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	calls := e.calls
	e.calls = nil
	return joined(calls, func(call sdk.SessionUpdateToolCall) string { return fmt.Sprintf("<%s %s>", call.Title, call.Status) })
}

func (e *acpEditor) cancel(id sdk.SessionId) {
	must(e.tm, e.conn.Cancel(e.ctx, sdk.CancelNotification{SessionId: id}))
}

func TestEditorTalksToAConnector(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	log := filepath.Join(tm.logs, "prompts")
	tm.env["FAKEACP_LOG"] = log
	e := tm.openEditor("lua:acp", "--", filepath.Join(filepath.Dir(cruxBinary), "fakeacp"))
	one, two := e.session(), e.session()

	waiting := e.begin(two, "ask execute make all")
	equal(t, e.question(), "make all")
	equal(t, <-e.begin(one, "think hm ; plan a,b ; say x ; tool grep ; say y"), "(hm)[a completed][b pending]x<grep>y")
	e.answers <- "allow"
	contains(t, <-waiting, ">once")

	waiting = e.begin(two, "ask execute make clean")
	equal(t, e.question(), "make clean")
	e.cancel(two)
	contains(t, <-waiting, "!cancelled")
	equal(t, <-e.begin(two, "recall"), "ask execute make all\nask execute make clean")
	equal(t, strings.Count(<-e.begin(one, "burst 5000"), "\n"), 5000)

	file := sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: "file:///a.md", Text: "```go\n"}}
	equal(t, <-e.begin(one, "say read", sdk.ResourceBlock(file), sdk.ResourceLinkBlock("b", "file:///b")), "read")
	prompts, err := os.ReadFile(log)
	must(t, err)
	contains(t, string(prompts), "file:///a.md\\n``````\\n```go\\n``````\\n[b](file:///b)\\nsay read")
	contains(t, <-e.begin(one, "look", sdk.ImageBlock("AA==", "image/png")), "text only")
	contains(t, <-e.begin("other", "hello"), "no session")

	contains(t, <-e.begin(two, "exit 3 out of luck"), "out of luck")
	contains(t, <-e.begin(two, "recall"), "make clean")

	closed, _ := strconv.Atoi(<-e.begin(two, "pid"))
	_, err = e.conn.CloseSession(e.ctx, sdk.CloseSessionRequest{SessionId: two})
	must(t, err)
	must(t, proc.WaitForExit(closed, hangTimeout))
	left, _ := strconv.Atoi(<-e.begin(one, "orphan"))
	equal(t, closed > 0 && left > 0, true)
	e.quit()
	must(t, proc.WaitForExit(left, hangTimeout))
}

func TestEditorLearnsHowACallAndATurnEnded(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	e := tm.openEditor("lua:acp", "--", acpBinary())
	id := e.session()
	turn := e.begin(id, "tool grep ; flop make ; ask execute rm -rf build")
	e.question()
	e.answers <- "reject"
	<-turn
	same(t, e.takeCalls(), "<grep completed> <make failed> <rm -rf build failed>")
	same(t, <-e.begin(id, "say half ; stop max_tokens"), types.CutByTokens.Mark("half")+"!max_tokens")

	tm.stubProgram("claude", `cat <<'END'
{"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "ls"}}]}}
{"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "2", "name": "Bash", "input": {"command": "rm notes"}}]}}
{"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "2", "is_error": true}]}}
{"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "1"}]}}
{"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "3", "name": "Bash", "input": {"command": "make"}}]}}
END`)
	tm.stubProgram("codex", `cat <<'END'
{"type": "item.started", "item": {"id": "1", "type": "command_execution", "command": "ls"}}
{"type": "item.completed", "item": {"id": "1", "type": "command_execution", "command": "ls", "status": "completed"}}
{"type": "item.completed", "item": {"id": "2", "type": "command_execution", "command": "rm notes", "status": "declined"}}
{"type": "item.completed", "item": {"id": "3", "type": "file_change", "changes": [{"kind": "add", "path": "a"}], "status": "failed"}}
{"type": "turn.completed"}
END`)
	for connector, want := range map[string]string{
		"claudecode": "<Bash: ls completed> <Bash: rm notes failed> <Bash: make failed>",
		"lua:codex":  "<shell: ls completed> <shell: rm notes failed> <add: a failed>",
	} {
		e := tm.openEditor(connector)
		<-e.begin(e.session(), "hello")
		same(t, e.takeCalls(), want)
	}
}

// same is equal for a test that can go on.
func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEditorTalksToTheTeam(t *testing.T) {
	tm := startTeam(t, "agents: {lead: {plugin: fake, role: orchestrator}, gemini: {plugin: fake, role: pool}, b: {plugin: fake, role: pool}}")
	equal(t, func() string { e := tm.openEditor("gemini"); return <-e.begin(e.session(), "env CRUX_AGENT") }(), "gemini")
	pool := tm.openEditor("pool")
	id := pool.session()
	equal(t, <-pool.begin(id, "env CRUX_AGENT"), <-pool.begin(id, "env CRUX_AGENT"))

	e := tm.openEditor()
	id = e.session()
	for option, answer := range map[string]string{"allow": `answer "y"`, "reject": `answer "n"`} {
		turn := e.begin(id, "ask")
		contains(t, e.question(), "lead: Proceed?")
		e.answers <- option
		contains(t, <-turn, answer)
	}
	turn := e.begin(id, "ask")
	contains(t, e.question(), "Proceed?")
	tm.crux("approve", tm.awaitApproval("lead").ID)
	equal(t, e.question(), "withdrawn")
	contains(t, <-turn, `answer "y"`)

	// The turn lasts until the lead's last word, which is about the reply that it gets.
	tm.crux("pause", "b")
	turn = e.begin(id, "run "+cruxBinary+" send b hello")
	tm.eventually("the wait for b", func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		return strings.Contains(e.shown[id], "handed on work")
	})
	tm.crux("resume", "b")
	contains(t, <-turn, " bytes")

	for _, stop := range []func(){func() { e.cancel(id) }, e.quit} {
		tm.awaitState("lead", types.StateReady)
		turn = e.begin(id, "hold never")
		tm.awaitState("lead", types.StateBusy)
		stop()
		<-turn
		messages := tm.messages()
		tm.awaitStatus(messages[len(messages)-1].ID, types.StatusCancelled)
	}

	// A session about another project is refused, wherever that lies.
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(tm.root, link))
	tm.write(filepath.Join(tm.root, "src", "main.go"), "")
	tm.write(filepath.Join(tm.root, "clone", ".git", "HEAD"), "")
	tm.write(filepath.Join(tm.root, "inner", ".crux", "config.yaml"), oneFake)
	for dir, ours := range map[string]bool{
		link: true, tm.root + "/src": true, t.TempDir(): false, tm.root + "/clone": false, tm.root + "/inner": false, "src": false,
	} {
		_, err := pool.conn.NewSession(pool.ctx, sdk.NewSessionRequest{Cwd: dir, McpServers: []sdk.McpServer{}})
		if (err == nil) != ours || err != nil && !strings.Contains(err.Error(), dir) {
			t.Errorf("a session in %s: %v", dir, err)
		}
	}
	checkout := t.TempDir()
	tm.write(filepath.Join(checkout, ".git"), "gitdir: "+tm.root+"/.git/worktrees/mine\n")
	_, err := pool.conn.NewSession(pool.ctx, sdk.NewSessionRequest{Cwd: checkout, McpServers: []sdk.McpServer{}})
	contains(t, fmt.Sprint(err), "cannot follow you to another checkout")

	tm.mustFail(2, "lead", "acp", "nobody")
	tm.mustFail(2, "the team file sets", "acp", "lead", "--permission", "readonly")
}

func TestEditorNeedsATarget(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {a: {plugin: fake}, b: {plugin: fake}}")
	tm.mustFail(2, "name a connector", "acp")
	tm.mustFail(1, "crux up", "acp", "a")
	tm.crux("up")
	tm.mustFail(2, "a, b", "acp")
}
