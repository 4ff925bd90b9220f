package types

import "time"

// User is the sender of every message that comes from a person.
const User = "user"

// Message is one prompt for one agent, with its status and its reply.
type Message struct {
	ID   string `json:"id"`
	From string `json:"from"`
	// To is the address as the sender wrote it. Agent is the agent that got the message, or that it is queued for.
	To    string `json:"to"`
	Agent string `json:"agent"`
	// Thread is the id of the first message in the chain that led to this one,
	// and Hops the number of steps from there.
	Thread   string      `json:"thread"`
	Hops     int         `json:"hops"`
	Type     MessageType `json:"type"`
	Priority Priority    `json:"priority"`
	Status   Status      `json:"status"`
	Text     string      `json:"text"`
	Reply    string      `json:"reply"`
	Error    string      `json:"error"`
	// Failure is the kind of Error, if the message has failed.
	Failure Failure `json:"failure,omitempty"`
	// ReplyTo is set on a message that brings an agent a reply. It is the id of the message that the agent had sent.
	ReplyTo string `json:"reply_to"`
	// Raw sends the text exactly as it is, so that the agent's own commands in it take effect.
	Raw     bool      `json:"raw"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

// Failure is why a message has failed.
type Failure string

// The kinds of failure.
const (
	FailureError       Failure = "error"        // the turn ended in an error
	FailureTooLong     Failure = "too_long"     // the conversation no longer fits the model
	FailureTimeout     Failure = "timeout"      // crux stopped a connector's turn at its turn_timeout
	FailureCrash       Failure = "crash"        // the agent, its tmux server or its machine went down during the turn
	FailureStopped     Failure = "stopped"      // a person had the agent stopped, restarted, moved or removed
	FailureAttempts    Failure = "attempts"     // each attempt met a usage limit or an outage
	FailureNoRecipient Failure = "no_recipient" // nobody has the message's address any more
)

// Status is how far a message has come.
type Status string

// The statuses of a message.
const (
	StatusQueued      Status = "queued"
	StatusDelivering  Status = "delivering"
	StatusDelivered   Status = "delivered"
	StatusDone        Status = "done"
	StatusFailed      Status = "failed"
	StatusCancelled   Status = "cancelled"
	StatusUnconfirmed Status = "unconfirmed" // crux cannot tell whether the agent took it
)

// IsOpen reports whether crux still has work to do on a message in this status.
func (s Status) IsOpen() bool {
	return s == StatusQueued || s == StatusDelivering || s == StatusDelivered
}

// Priority orders a queue.
type Priority string

// The priorities, lowest first.
const (
	PriorityLow      Priority = "low"
	PriorityNormal   Priority = "normal"
	PriorityHigh     Priority = "high"
	PriorityCritical Priority = "critical"
)

// MessageType says what a message is for.
type MessageType string

// The types of message.
const (
	TypeTask     MessageType = "task"
	TypeStatus   MessageType = "status"
	TypeDecision MessageType = "decision"
	TypeError    MessageType = "error"
	TypeAck      MessageType = "ack"
)

// Priorities lists every priority, lowest first.
var Priorities = []Priority{PriorityLow, PriorityNormal, PriorityHigh, PriorityCritical}
