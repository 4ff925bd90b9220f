package api

import "time"

// The calls about what blocked agents ask of a person.
var (
	Approvals = Call[None, []Approval]{name: "approvals", forAgents: true, isRead: true}
	Approve   = Call[MessageRequest, Approval]{name: "approve"}
	Deny      = Call[MessageRequest, Approval]{name: "deny"}
)

// Approval is something that a blocked agent asks of a person.
type Approval struct {
	ID      string `json:"id"`
	Agent   string `json:"agent"`
	Summary string `json:"summary"`
	// Answers lists which of "approve" and "deny" crux can give. With neither, the
	// dialog has to be answered in the pane.
	Answers []string  `json:"answers"`
	Since   time.Time `json:"since"`
	// OfflineNode names the agent's node while that is offline. The request cannot be answered until it is back.
	OfflineNode string `json:"away"`
}
