package api

import "crux/pkg/types"

// RevertTask takes a merged task out of its base. It returns the task that does so, whose Dependents name what
// builds on the merged one. Only the user may.
var RevertTask = Call[RevertRequest, types.Task]{name: "task-revert"}

// RevertRequest names a merged task. With a Key, the request is safe to repeat even once the revert has landed.
type RevertRequest struct {
	ID string `json:"id"`
	// WithDependents takes out its merged dependents and parts too.
	WithDependents bool   `json:"dependents,omitempty"`
	Key            string `json:"key,omitempty"`
}
