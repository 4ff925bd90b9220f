package store

import (
	"strconv"
	"strings"

	"crux/pkg/types"
)

// Message is a message with what the router has to remember about it.
type Message struct {
	types.Message
	Routing
	// Seq is the order of arrival.
	Seq int64
	// Key is the sender's idempotency key.
	Key string
	// replyRest is the number of bytes of the reply that are still to be read from reply_parts.
	replyRest int
}

// Routing is the part of a message that only the router reads.
type Routing struct {
	// Queue is the agent or the role that the message waits for.
	Queue Queue `json:"Queue"`
	// Attempt is the number of the latest attempt to deliver the message.
	Attempt int `json:"Attempt,omitempty"`
	// Node is the node that got that attempt, and so has its journal.
	Node string `json:"Node,omitempty"`
	// IsRecalled means that the attempt was taken back, and its node has not yet reported how it ended.
	IsRecalled bool `json:"Recalled,omitempty"`
	// RecalledRole is the role that the agent of a recalled attempt had. The agent may have left the team since.
	RecalledRole string `json:"Role,omitempty"`
	// LimitedAttempts and UnreachableAttempts count the attempts that ended at a usage limit or an outage.
	LimitedAttempts     int `json:"Limited,omitempty"`
	UnreachableAttempts int `json:"Unreachable,omitempty"`
	// PreviousAgent made the last of those attempts.
	PreviousAgent string `json:"Previous,omitempty"`
	// IsForTask means that a task waits for the message, and deals with its failure.
	IsForTask bool `json:"ForTask,omitempty"`
	// StartsConversation means that the agent gets the message in a new conversation.
	StartsConversation bool `json:"Fresh,omitempty"`
	// IsUrgent puts the message ahead of all others.
	IsUrgent bool `json:"Now,omitempty"`
	// CorrectsID is the message whose turn this urgent one interrupted.
	CorrectsID string `json:"Corrects,omitempty"`
	// IsCorrected means that an urgent message interrupted this one, which ends when and how that one does.
	IsCorrected bool `json:"Corrected,omitempty"`
	// WantsReply means that an agent sent the message and expects the reply.
	WantsReply bool `json:"Asks,omitempty"`
	// IsReplyOwed is set from the message's end until the sender has that reply: from a wait, or in ReplyCarrier.
	IsReplyOwed bool `json:"Owed,omitempty"`
	// ReplyCarrier is the id of the message that brings the reply to the sender.
	ReplyCarrier string `json:"Carrier,omitempty"`
}

// Queue names an agent's queue or a role's.
type Queue struct {
	Name   string `json:"Name"`
	IsRole bool   `json:"Role,omitempty"`
}

// MessageID returns the id of the message with a given Seq.
func MessageID(seq int64) string { return "m" + strconv.FormatInt(seq, 10) }

func parseSeq(id string) int64 {
	seq, _ := strconv.ParseInt(strings.TrimPrefix(id, "m"), 10, 64)
	return seq
}
