package api

// The calls of `crux plan`. Both are safe to repeat.
var (
	// StartDraft adds a drafter to the team, and returns it. A drafter is a read-only copy of an agent. It runs in
	// a checkout that is discarded, and may make only the calls that read.
	StartDraft = Call[DraftRequest, Agent]{name: "draft-start"}
	// EndDraft removes the drafter that was started with the same Key, and its checkout.
	EndDraft = Call[DraftRequest, None]{name: "draft-end"}
)

// DraftRequest names one drafting of a plan by its Key.
type DraftRequest struct {
	Key string `json:"key"`
	// Like is the agent or the role to copy, or "" to let the supervisor choose.
	Like string `json:"like,omitempty"`
	// PID is the caller's. If that process ends, so does the drafter.
	PID int `json:"pid,omitempty"`
}
