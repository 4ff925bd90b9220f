package types

// OldTests says how the base's tests fail on a task's code.
type OldTests struct {
	// Files are the test files that the task has changed, and that were put back for the run.
	Files []string `json:"files"`
	// Gate is the gate that failed then, and Output an excerpt of what it printed, without secrets.
	Gate   string `json:"gate"`
	Output string `json:"output"`
	// FailsOnBase is true if the base fails that gate by itself, so that mending a test may have been the task.
	FailsOnBase bool `json:"fails_on_base"`
	// AcceptedBy is the agent that has passed this work knowing of the failure, or User. It is "" until then.
	AcceptedBy string `json:"accepted_by"`
}
