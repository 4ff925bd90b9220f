package host

import (
	"time"

	"crux/internal/connector/session"
	"crux/pkg/types"
	"crux/plugins"
)

// A runner appends Orders to one spool in the agent's folder, and its host appends Entries
// to another, so neither needs the other to be running. A host keeps running across an
// upgrade of crux, so fields may be added to these types, but never changed or removed.

// Order is what a runner asks of a host; one field is set. Repeating one is safe.
type Order struct {
	Deliver *Delivery `json:"Deliver,omitempty"`
	// Interrupt is the number of the turn to stop.
	Interrupt int     `json:"Interrupt,omitempty"`
	Answer    *Answer `json:"Answer,omitempty"`
}

// Delivery is one attempt to deliver a message. Sender, if set, is a line that goes before Text.
// A Delivery without Text is always refused. From that refusal, a runner learns that the
// host never got an earlier Delivery with the same Key.
type Delivery struct {
	Key    string `json:"Key"`
	Sender string `json:"Sender"`
	Text   string `json:"Text"`
	// After is the number of the latest turn that the runner knows of. If a person has started
	// another since, the runner has withdrawn the message, and the host refuses it.
	After int `json:"After"`
}

// Answer answers the permission request with the number Question. By says who answered.
type Answer struct {
	Question int    `json:"Question"`
	Approve  bool   `json:"Approve"`
	By       string `json:"By"`
}

// Entry is a host's report to its runner: its Status, and at most one event that led to it.
type Entry struct {
	Time   time.Time `json:"Time"`
	Status Status    `json:"Status"`
	// Began is written to the disk before the agent gets the prompt.
	Began *TurnStart       `json:"Began,omitempty"`
	Ended *plugins.Outcome `json:"Ended,omitempty"`
	// ReplyFile, if set, holds the reply of Ended.
	ReplyFile string `json:"ReplyFile,omitempty"`
	// Refused is the key of a Delivery that the agent did not get.
	Refused  string  `json:"Refused,omitempty"`
	Answered *Answer `json:"Answered,omitempty"`
	// Tool is the start or the end of a tool call.
	Tool *session.Update `json:"Tool,omitempty"`
	// Failure is why the host is about to exit. It is not just printed, since tmux can drop a pane's last output.
	Failure string `json:"Failure,omitempty"`
}

// TurnStart is the start of a turn. It has the Key of a Delivery, or else the Prompt that a person typed.
type TurnStart struct {
	Turn   int    `json:"Turn"`
	Key    string `json:"Key"`
	Prompt string `json:"Prompt"`
}

// Status is what a host is doing.
type Status struct {
	PID int `json:"PID"`
	// State is starting, ready, busy or blocked.
	State  types.State `json:"State"`
	Detail string      `json:"Detail"`
	Draft  bool        `json:"Draft"`
	// Question is the number of the permission request that Detail describes, or 0 if there is none.
	Question     int    `json:"Question"`
	Conversation string `json:"Conversation"`
}
