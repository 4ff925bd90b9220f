package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type turn struct {
	*agent
	ctx            context.Context
	earlier        []string
	prompt, reason string
	err            *sdk.RequestError
}

func (t *turn) run(prompt string) (any, *sdk.RequestError) {
	t.prompt = prompt
	for step := range strings.SplitSeq(lastLine(prompt), " ; ") {
		t.runStep(step)
		if t.ctx.Err() != nil {
			return object{"stopReason": "cancelled"}, nil
		}
	}
	return object{"stopReason": t.reason}, t.err
}

func (t *turn) say(text string) { t.send(sdk.UpdateAgentMessageText(text)) }

func (t *turn) report(title string, end sdk.ToolCallStatus) {
	id := sdk.ToolCallId(rand.Text())
	t.send(sdk.StartToolCall(id, title))
	t.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(end)))
}

// chunk returns the JSON line of an update that holds some text.
func chunk(session, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%q,"update":`+
		`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"%s"}}}}`+"\n", session, text)
}

func (t *turn) runStep(step string) {
	word, rest, _ := strings.Cut(step, " ")
	first, others, _ := strings.Cut(rest, " ")
	n, _ := strconv.Atoi(first)
	switch word {
	case "say":
		t.say(rest)
	case "nothing":
	case "think":
		t.send(sdk.UpdateAgentThoughtText(rest))
	case "tool":
		t.report(rest, sdk.ToolCallStatusCompleted)
	case "flop":
		t.report(rest, sdk.ToolCallStatusFailed)
	case "plan":
		var entries []sdk.PlanEntry
		for content := range strings.SplitSeq(rest, ",") {
			entries = append(entries, sdk.PlanEntry{Content: content, Priority: "low", Status: "pending"})
		}
		entries[0].Status = "completed"
		t.send(sdk.UpdatePlan(entries...))
	case "env":
		t.say(os.Getenv(rest))
	case "recall":
		t.say(strings.Join(t.earlier, "\n"))
	case "state":
		t.say(t.mode + " " + t.model + " " + t.dir)
	case "ask":
		t.say(t.ask(first, strings.ReplaceAll(others, `\n`, "\n")))
	case "call":
		t.say(t.call(first, others))
	case "hold":
		for !exists(gatePath(rest)) && t.ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
	case "work":
		time.Sleep(time.Duration(n) * time.Millisecond)
	case "hang":
		<-t.ctx.Done()
	case "freeze":
		t.say(rest)
		select {}
	case "fail":
		t.err = sdk.NewRequestError(-32603, rest, object{"detail": "scripted"})
	case "once":
		seen := exists(gatePath("once"))
		check(os.WriteFile(gatePath("once"), nil, 0o600))
		t.runUnless(seen, rest)
	case "until":
		t.runUnless(exists(gatePath(first)), others)
	case "stop":
		t.reason = rest
	default:
		t.runFaultyStep(word, n, rest, others)
	}
}

// runFaultyStep runs the steps that break the protocol, or that test how crux handles the process.
func (t *turn) runFaultyStep(word string, n int, rest, others string) {
	switch word {
	case "exit":
		fmt.Fprintln(os.Stderr, os.ExpandEnv(others))
		os.Exit(n)
	case "leave":
		exitAfterAnswer.Store(true)
	case "orphan":
		child := exec.Command(os.Args[0], "-mute")
		child.Stdout = os.Stdout
		child.Stderr = os.Stderr
		check(child.Start())
		t.say(strconv.Itoa(child.Process.Pid))
	case "pid":
		t.say(strconv.Itoa(os.Getpid()))
	case "burst":
		for i := range n {
			t.say(fmt.Sprintln(i + 1))
		}
	case "big":
		fmt.Print(chunk(t.id, strings.Repeat("x", n<<20)))
	case "junk":
		fmt.Println(rest)
	case "dots":
		fmt.Print(rest)
	case "torn":
		fmt.Print(strings.Replace(chunk(t.id, rest), `"content"`, "progress...\n"+`"content"`, 1))
	case "echo":
		fmt.Print("sending " + chunk(t.id, rest) + chunk(t.id, rest))
	case "stale":
		fmt.Println(`{"jsonrpc":"2.0","id":1,"result":{"stopReason":"end_turn"}}`)
		fmt.Println(`{"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":"tool_call_update","toolCallId":"old"}}}`)
	case "aside":
		fmt.Print(chunk("another", rest))
	case "update":
		fmt.Printf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%q,"update":%s}}`+"\n", t.id, rest)
	case "bare":
		fmt.Print(strings.Replace(chunk(t.id, rest), `"jsonrpc":"2.0",`, "", 1))
	case "raw":
		fmt.Print(chunk(t.id, rest))
	case "user":
		t.send(sdk.UpdateUserMessageText(cmp.Or(rest, t.prompt)))
	case "late":
		line := chunk(t.id, rest)
		lateUpdate.Store(&line)
	case "log":
		fmt.Fprintln(os.Stderr, rest)
	case "noise":
		fmt.Fprint(os.Stderr, strings.Repeat("noise noise ...\n", n<<16))
	default:
		t.say(fmt.Sprint("got ", len(t.prompt), " bytes"))
	}
}

// runUnless runs a step or, if skip is true, replies "through".
func (t *turn) runUnless(skip bool, step string) {
	if skip {
		step = "say through"
	}
	t.runStep(step)
}

// ask reports a tool call, and then requests permission for it by its id alone, as ACP allows.
func (t *turn) ask(kind, text string) string {
	id := sdk.ToolCallId(rand.Text())
	options := []sdk.ToolCallStartOpt{sdk.WithStartKind(sdk.ToolKind(kind))}
	switch kind {
	case "execute":
		options = append(options, sdk.WithStartRawInput(object{"command": text}))
	case "edit":
		options = append(options, sdk.WithStartLocations([]sdk.ToolCallLocation{{Path: text}}))
	}
	t.send(sdk.StartToolCall(id, text, options...))
	answer, err := sdk.SendRequest[sdk.RequestPermissionResponse](t.conn, context.Background(), sdk.ClientMethodSessionRequestPermission, object{
		"sessionId": t.id, "toolCall": object{"toolCallId": id},
		"options": []sdk.PermissionOption{
			{OptionId: "always", Kind: "allow_always"}, {OptionId: "once", Kind: "allow_once"},
			{OptionId: "never", Kind: "reject_always"}, {OptionId: "reject", Kind: "reject_once"},
		},
	})
	check(err)
	if answer.Outcome.Selected == nil {
		return "cancelled"
	}
	return string(answer.Outcome.Selected.OptionId)
}

// call calls an MCP tool. Like Codex, it gives the server only the environment variables that the session named.
func (t *turn) call(tool, arguments string) string {
	if len(t.servers) == 0 {
		return "no MCP server"
	}
	server := t.servers[0]
	if answer := t.ask("other", "mcp__"+server.Name+"__"+tool); answer != "once" {
		return answer
	}
	cmd := exec.Command(server.Command, server.Args...)
	cmd.Env = []string{"HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH")}
	for _, variable := range server.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	tools, err := mcp.NewClient(&mcp.Implementation{Name: "fakeacp"}, nil).Connect(t.ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return err.Error()
	}
	defer tools.Close()
	if arguments == "" {
		arguments = "{}"
	}
	result, err := tools.CallTool(t.ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func gatePath(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(logPath), name)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

var (
	exitAfterAnswer atomic.Bool
	lateUpdate      atomic.Pointer[string]
)

// output wraps stdout. Right after a turn's answer, it writes the text of the step "late", or exits for the step "leave".
type output struct{}

func (output) Write(p []byte) (int, error) {
	if !bytes.Contains(p, []byte(`"stopReason"`)) {
		return os.Stdout.Write(p)
	}
	text := string(p)
	if line := lateUpdate.Swap(nil); line != nil {
		text += *line
	}
	_, err := os.Stdout.WriteString(text)
	if exitAfterAnswer.Load() {
		os.Exit(0)
	}
	return len(p), err
}
