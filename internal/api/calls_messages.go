package api

import "crux/pkg/types"

// The calls about messages.
var (
	Send     = Call[types.SendRequest, []types.Message]{name: "send", forAgents: true}
	Wait     = Call[WaitRequest, WaitResult]{name: "wait", forAgents: true}
	Messages = Call[types.MessageFilter, []types.Message]{name: "messages", forAgents: true, isRead: true}
	// Collect is the call behind Client.CollectReply.
	Collect        = Call[MessageRequest, CollectResult]{name: "collect", forAgents: true}
	RecordDecision = Call[types.SendRequest, types.Message]{name: "decide", forAgents: true}
	Cancel         = Call[MessageRequest, types.Message]{name: "cancel"}
	Retry          = Call[MessageRequest, types.Message]{name: "retry"}
)

// MessageRequest names a message or an Approval.
type MessageRequest struct {
	ID string `json:"id"`
}

// WaitRequest waits for a message to end or, with no ID, for the team to be idle.
type WaitRequest struct {
	ID string `json:"id,omitempty"`
	// Known is the last WaitResult.Needed that the caller saw. The call returns early if a person is needed for another reason.
	Known string `json:"known,omitempty"`
	// Thread also waits for every message that this one led to. The result is then the
	// agent's final reply: its answer to the last message that brought it a teammate's reply.
	Thread bool `json:"thread,omitempty"`
}

// WaitResult is the response to Wait.
type WaitResult struct {
	Message types.Message `json:"message"`
	// Needed is set if the wait is not over. It says why a person is needed.
	Needed string `json:"needed,omitempty"`
	// Optional is true if deny_after will answer the request in Needed when nobody else does.
	Optional bool `json:"optional,omitempty"`
	// Delegated is true if the message's agent has sent work to teammates that is still open.
	Delegated bool `json:"delegated,omitempty"`
}

// CollectResult is the response to Collect.
type CollectResult struct {
	// Carrier is the id of the message that has already brought the reply, if one has.
	Carrier string `json:"carrier"`
}
