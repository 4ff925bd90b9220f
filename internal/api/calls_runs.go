package api

import "crux/pkg/types"

// The calls of `crux run`.
var (
	// StartRun is AddTasks for a plan with options, which only the user may give. A supervisor that
	// does not know them refuses this call, where it would take AddTasks and drop them.
	StartRun = Call[types.Plan, []types.Task]{name: "run-start"}
	// EndRun records that a command has shown the outcome of the tasks with these ids.
	EndRun = Call[[]string, None]{name: "run-end"}
)
