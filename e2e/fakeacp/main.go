// Command fakeacp is a scripted ACP agent for tests, with the quirks of real ones.
// The last line of a prompt is a list of steps, separated by " ; ".
// An unknown step gets the reply "got N bytes".
//
//	say TEXT          reply with TEXT
//	nothing           reply with nothing
//	think TEXT        think TEXT
//	tool TITLE        report a tool call
//	flop TITLE        report a tool call that fails
//	plan A,B          report a plan, with its first step done
//	env NAME          reply with a variable
//	recall            reply with the last lines of the session's earlier prompts
//	state             reply with "MODE MODEL FOLDER"
//	ask KIND TEXT     request permission for a tool call (execute: a command, with \n for a line break; edit: a path;
//	                  others: a title); reply "once", "reject" or "cancelled"
//	call TOOL JSON    request permission for a tool of crux's MCP server, call it, and reply with its result
//	hold GATE         stay silent until the file GATE exists, or a cancel
//	work MS           stay silent for that many milliseconds
//	hang              stay silent until a cancel
//	freeze [TEXT]     say TEXT, and never end the turn
//	fail TEXT         answer with an error
//	once STEP         do STEP the first time for this FAKEACP_LOG, and after that reply "through"
//	until GATE STEP   do STEP until the file GATE exists, then reply "through"
//	stop REASON       end the turn with a stop reason
//	exit N [TEXT]     print TEXT on stderr and exit with a status
//	leave             exit as soon as the turn is answered
//	orphan            start a child that holds stdout, and reply with its id
//	pid               reply with the process's id
//	burst N           reply with the lines 1 to N, each an update
//	big MB            reply with that many MiB in one line
//	junk TEXT         print TEXT on stdout
//	dots TEXT         print TEXT on stdout, with no newline
//	torn TEXT         say TEXT in an update that a line of noise splits
//	echo TEXT         say TEXT, and log that update on stdout too
//	stale             answer an earlier request again, and report an earlier turn's tool call
//	aside TEXT        say TEXT in another session
//	update JSON       send JSON as an update
//	bare TEXT         say TEXT in a message that lacks "jsonrpc"
//	raw TEXT          say TEXT, which has JSON's escapes
//	user [TEXT]       report TEXT, or else the prompt, as a message from the user
//	late TEXT         say TEXT just after the turn's answer
//	log TEXT          print TEXT on stderr
//	noise MB          print that many MiB on stderr
//
// FAKEACP_LOG names a file that gets a line of JSON for each prompt taken:
// {"agent": $CRUX_AGENT, "session": ID, "prompt": TEXT}. Sessions are loaded from
// it, and a relative GATE is in its folder. Like a real agent, fakeacp keeps running
// after its stdin closes.
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

var (
	noLoad  = flag.Bool("no-load", false, "do not offer session/load")
	locked  = flag.Bool("locked", false, "ask to be signed in, which FAKE_API_KEY can do")
	slow    = flag.Bool("slow-replay", false, "replay a session's history a while after loading it")
	mute    = flag.Bool("mute", false, "never speak ACP")
	version = flag.Bool("version", false, "print a version")
	night   = flag.String("night", "", "let package coder answer, by the night's script in this folder")

	logPath = os.Getenv("FAKEACP_LOG")
)

type object = map[string]any

// agent has one session.
type agent struct {
	conn *sdk.Connection

	mu                   sync.Mutex
	id, dir, mode, model string
	servers              []sdk.McpServerStdio
	history              []string
	cancel               context.CancelFunc
}

type entry struct {
	Agent   string `json:"agent"`
	Session string `json:"session"`
	Prompt  string `json:"prompt"`
}

func main() {
	flag.Parse()
	switch {
	case *version:
		fmt.Println("1.0.0")
		return
	case *mute:
		fmt.Println("Welcome! Type a question.")
	default:
		a := &agent{mode: "yolo", model: "small", cancel: func() {}}
		a.mu.Lock()
		a.conn = sdk.NewConnection(a.serve, output{}, os.Stdin)
		a.mu.Unlock()
	}
	time.Sleep(20 * time.Minute)
}

func (a *agent) serve(ctx context.Context, method string, raw json.RawMessage) (any, *sdk.RequestError) {
	var params struct {
		SessionID, Cwd, ModeID, MethodID, Value string
		McpServers                              []sdk.McpServerStdio
		Prompt                                  []struct{ Text string }
	}
	check(json.Unmarshal(raw, &params))
	a.mu.Lock()
	defer a.mu.Unlock()
	switch method {
	case sdk.AgentMethodInitialize:
		return object{
			"protocolVersion": 1, "agentCapabilities": object{"loadSession": !*noLoad},
			"authMethods": []object{{"id": "browser", "name": "Browser"}, {"id": "fake-api-key", "name": "Key"}},
		}, nil
	case sdk.AgentMethodAuthenticate:
		*locked = params.MethodID != "fake-api-key"
	case sdk.AgentMethodSessionNew, sdk.AgentMethodSessionLoad:
		a.dir = params.Cwd
		a.servers = params.McpServers
		return a.open(params.SessionID)
	case sdk.AgentMethodSessionSetMode:
		a.mode = params.ModeID
	case sdk.AgentMethodSessionSetConfigOption:
		if params.Value == "unknown" {
			return nil, sdk.NewInvalidParams("no such model")
		}
		a.model = params.Value
	case sdk.AgentMethodSessionCancel:
		a.cancel()
	case sdk.AgentMethodSessionPrompt:
		ctx, a.cancel = context.WithCancel(ctx)
		t := &turn{agent: a, ctx: ctx, earlier: a.history, reason: "end_turn"}
		a.record(params.Prompt[0].Text)
		a.mu.Unlock()
		defer a.mu.Lock()
		if *night != "" {
			return t.runCoder(params.Prompt[0].Text)
		}
		return t.run(params.Prompt[0].Text)
	default:
		return nil, sdk.NewMethodNotFound(method)
	}
	return object{}, nil
}

func (a *agent) open(id string) (any, *sdk.RequestError) {
	if *locked {
		return nil, sdk.NewAuthRequired(nil)
	}
	a.id = id
	a.history = nil
	if id == "" {
		a.id = rand.Text()
	} else {
		for _, e := range slices.DeleteFunc(readLog(), func(e entry) bool { return e.Session != id }) {
			a.history = append(a.history, lastLine(e.Prompt))
			replay := func() { a.send(sdk.UpdateAgentMessageText("replayed")) }
			if *slow {
				time.AfterFunc(250*time.Millisecond, replay)
			} else {
				replay()
			}
		}
		if a.history == nil {
			return nil, sdk.NewInvalidParams("no such session")
		}
	}
	return object{
		"sessionId":     a.id,
		"modes":         object{"currentModeId": a.mode, "availableModes": []object{{"id": "yolo"}, {"id": "default"}}},
		"configOptions": []object{{"id": "model", "category": "model", "type": "select", "currentValue": a.model}},
	}, nil
}

func (a *agent) send(update sdk.SessionUpdate) {
	check(a.conn.SendNotification(context.Background(), sdk.ClientMethodSessionUpdate,
		sdk.SessionNotification{SessionId: sdk.SessionId(a.id), Update: update}))
}

func (a *agent) record(prompt string) {
	a.history = append(a.history, lastLine(prompt))
	if logPath != "" {
		log, err := os.OpenFile(logPath, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		check(err)
		check(json.NewEncoder(log).Encode(entry{os.Getenv("CRUX_AGENT"), a.id, prompt}))
		check(log.Close())
	}
}

func readLog() (entries []entry) {
	data, _ := os.ReadFile(logPath)
	for line := range bytes.Lines(data) {
		var e entry
		check(json.Unmarshal(line, &e))
		entries = append(entries, e)
	}
	return entries
}

func lastLine(prompt string) string {
	prompt = strings.TrimRight(prompt, "\n")
	return prompt[strings.LastIndex(prompt, "\n")+1:]
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "fakeacp:", err)
		os.Exit(1)
	}
}
