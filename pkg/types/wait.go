package types

// WaitsFor says why something stands still.
type WaitsFor struct {
	Cause WaitCause `json:"cause"`
	Text  string    `json:"text"`
	// Command is what a person would run, or "".
	Command string `json:"command"`
	// Person says that nothing moves without one.
	Person bool `json:"person"`
}

// WaitCause is the kind of thing that is waited for.
type WaitCause string

// The causes of waiting.
const (
	WaitDependency WaitCause = "dependency" // a task that it comes after
	WaitAgent      WaitCause = "agent"      // a free agent or reviewer
	WaitNode       WaitCause = "node"       // a node that is out of reach
	WaitQuestion   WaitCause = "question"   // a person's answer or decision
	WaitMerge      WaitCause = "merge"      // the merge queue, or a person's word to merge
	WaitCheckout   WaitCause = "checkout"   // something in the user's checkout
	WaitSigning    WaitCause = "signing"    // the user's signing key
	WaitBase       WaitCause = "base"       // a base branch that is gone
)
