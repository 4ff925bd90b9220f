// Package session holds the words of a conversation with a connector's agent,
// which the Lua runtime, the ACP client and every front end share.
package session

import (
	"context"

	"crux/pkg/types"
)

// Settings is what a session is opened with. Its environment is the opener's.
type Settings struct {
	// Dir is the absolute path of the folder that the agent works in.
	Dir        string           `json:"Dir"`
	Permission types.Permission `json:"Permission"`
	// Allow lists commands that need no approval, as in types.AgentConfig.
	Allow []string `json:"Allow"`
	// Interactive says that Client.Permit can reach a person.
	Interactive bool   `json:"Interactive"`
	Model       string `json:"Model"`
	// Args go to the agent's program. Command is the program itself, for `plugin: acp`.
	Args    []string      `json:"Args"`
	Command []string      `json:"Command"`
	Browser types.Browser `json:"Browser"`
	// Home is a private folder of this agent's alone, which outlives its sessions.
	// Whoever first needs it creates it.
	Home string `json:"Home"`
	// Resume is the Reply.Conversation to go on with, or "" for a new one.
	Resume string `json:"Resume"`
	// Tools is the command of crux's MCP server, or nil outside a team. Identity
	// names the variables that it needs; one is a secret.
	Tools    []string `json:"Tools"`
	Identity []string `json:"Identity"`
}

// Client is whoever shows a session to a person. Show is called in order, and
// may be slow; Permit may be called from several goroutines.
type Client interface {
	Show(update Update)
	// Permit waits for a person's answer to what the tier does not settle. It
	// denies when ctx ends.
	Permit(ctx context.Context, request Request) bool
}

// Update is a piece of a turn, as it happens. Its text is untrusted.
type Update struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	// Call names a Tool's call within its turn, if more will be told of it, and Status
	// says how it stands. The update of one that has completed has no text.
	Call   string     `json:"call,omitempty"`
	Status CallStatus `json:"status,omitempty"`
}

// CallStatus says how a tool call stands, in ACP's words.
type CallStatus string

// A call that was refused has failed.
const (
	CallRunning   CallStatus = "in_progress"
	CallCompleted CallStatus = "completed"
	CallFailed    CallStatus = "failed"
)

// CallBegan tells of a tool call, or gives it a better title.
func CallBegan(call, title string) Update {
	return Update{Kind: Tool, Text: title, Call: call, Status: CallRunning}
}

// CallEnded tells how a tool call has ended.
func CallEnded(call, title string, completed bool) Update {
	if completed {
		return Update{Kind: Tool, Call: call, Status: CallCompleted}
	}
	return Update{Kind: Tool, Text: title + " (failed)", Call: call, Status: CallFailed}
}

// Kind says what an Update holds.
type Kind string

// The kinds of update. Text and Thought come in pieces that join up; each of
// the others is whole.
const (
	Text    Kind = "text"
	Thought Kind = "thought"
	Tool    Kind = "tool"
	Plan    Kind = "plan"
	Info    Kind = "info"
	Warning Kind = "warning"
	// Waiting says what a person must do elsewhere, such as sign in; with no text, that they have.
	Waiting Kind = "waiting"
)

// Request is something that an agent asks leave to do.
type Request struct {
	// Summary holds the whole command, file or tool.
	Summary string
	// Call is the Update.Call that it is about, if there is one.
	Call string
}
