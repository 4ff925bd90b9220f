package host

import (
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

// A host and its runner each append to a spool in the agent's folder, so
// neither needs the other to be up. A host outlives an upgrade of crux: only
// add to these types.

// Order is what a runner asks of a host; one field is set. Repeating one is safe.
type Order struct {
	Deliver *Delivery `json:"Deliver,omitempty"`
	// Interrupt is the number of the turn to stop.
	Interrupt int     `json:"Interrupt,omitempty"`
	Answer    *Answer `json:"Answer,omitempty"`
}

// Delivery is one attempt at a message. Without a Sender line, Text goes alone.
// Without Text it is refused, which tells a runner that no earlier one came.
type Delivery struct {
	Key    string `json:"Key"`
	Sender string `json:"Sender"`
	Text   string `json:"Text"`
	// After is the latest turn that the runner knows. If a person has begun
	// another, the runner has taken the message back.
	After int `json:"After"`
}

// Answer settles a Question. By is whose word it is.
type Answer struct {
	Question int    `json:"Question"`
	Approve  bool   `json:"Approve"`
	By       string `json:"By"`
}

// Entry is what a host tells its runner: its Status, and at most one thing that led to it.
type Entry struct {
	Time   time.Time `json:"Time"`
	Status Status    `json:"Status"`
	// Began is on the disk before the agent gets the prompt.
	Began *Began           `json:"Began,omitempty"`
	Ended *plugins.Outcome `json:"Ended,omitempty"`
	// ReplyFile, if set, holds the reply of Ended.
	ReplyFile string `json:"ReplyFile,omitempty"`
	// Refused is the key of a Delivery that the agent did not get.
	Refused  string  `json:"Refused,omitempty"`
	Answered *Answer `json:"Answered,omitempty"`
	// Failure is why the host is about to exit. tmux can drop what it prints then.
	Failure string `json:"Failure,omitempty"`
}

// Began is the start of a turn: a Delivery's with its Key, or a person's with its Prompt.
type Began struct {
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
	// Question numbers the request that Detail sums up; 0 if there is none.
	Question     int    `json:"Question"`
	Conversation string `json:"Conversation"`
}
