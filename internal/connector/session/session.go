// Package session defines the types of a session with a connector's agent: Settings go in, Updates stream to a
// Client, and each turn ends in a Reply. The Lua VM, the ACP client and the front ends all share them, so this
// package imports nothing of crux but pkg/types.
package session

import (
	"context"

	"crux/pkg/types"
)

// Settings configures a session. The session inherits the environment of the process that opens it.
type Settings struct {
	// Dir is the absolute path of the folder that the agent works in.
	Dir        string           `json:"Dir"`
	Permission types.Permission `json:"Permission"`
	// Allow lists commands that need no approval, as in types.AgentConfig.
	Allow []string `json:"Allow"`
	// Interactive is true if Client.Permit can reach a person.
	Interactive bool   `json:"Interactive"`
	Model       string `json:"Model"`
	// Args are extra arguments for the agent's program. Command is the program itself, for `plugin: acp`.
	Args    []string      `json:"Args"`
	Command []string      `json:"Command"`
	Browser types.Browser `json:"Browser"`
	// Home is a private folder for this agent, which outlives its sessions. It is created on first use.
	Home string `json:"Home"`
	// Resume is the Reply.Conversation to continue, or "" to start a new one.
	Resume string `json:"Resume"`
	// Tools is the command that runs crux's MCP server, or nil outside a team. Identity lists the environment
	// variables that the server needs, one of which holds a secret.
	Tools    []string `json:"Tools"`
	Identity []string `json:"Identity"`
}

// Client shows a session to a person. Show gets the updates in order, and may be slow. Permit may be called
// from several goroutines.
type Client interface {
	Show(update Update)
	// Permit asks a person about a request that the agent's permission level does not decide. It returns false
	// if ctx ends first.
	Permit(ctx context.Context, request PermissionRequest) bool
}

// Update is a piece of output during a turn. Its text is untrusted.
type Update struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	// Call identifies a tool call within its turn, and Status is the call's state. They are empty if no later
	// update refers to the call. The update for a completed call has no Text.
	Call   string     `json:"call,omitempty"`
	Status CallStatus `json:"status,omitempty"`
}

// CallStatus is the state of a tool call. The values are those of ACP.
type CallStatus string

// The states of a tool call. A call that was refused counts as failed.
const (
	CallRunning   CallStatus = "in_progress"
	CallCompleted CallStatus = "completed"
	CallFailed    CallStatus = "failed"
)

// CallBegan returns the update that announces a tool call, or changes its title.
func CallBegan(call, title string) Update {
	return Update{Kind: Tool, Text: title, Call: call, Status: CallRunning}
}

// CallEnded returns the update for the end of a tool call.
func CallEnded(call, title string, completed bool) Update {
	if completed {
		return Update{Kind: Tool, Call: call, Status: CallCompleted}
	}
	return Update{Kind: Tool, Text: title + " (failed)", Call: call, Status: CallFailed}
}

// Kind says what an Update holds.
type Kind string

// The kinds of update. Text and Thought arrive in chunks that the client joins. Every other update is complete
// by itself.
const (
	Text    Kind = "text"
	Thought Kind = "thought"
	Tool    Kind = "tool"
	Plan    Kind = "plan"
	Info    Kind = "info"
	Warning Kind = "warning"
	// Waiting says what a person must do elsewhere, such as sign in. An empty text means that the wait is over.
	Waiting Kind = "waiting"
)

// PermissionRequest is an action for which an agent asks permission.
type PermissionRequest struct {
	// Summary holds the whole command, file or tool.
	Summary string
	// Call is the Update.Call of the tool call that needs the permission, if there is one.
	Call string
}
