package types

import (
	"fmt"
	"strings"
)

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

// LeftOut is something that a task's commit does not have: a file, a folder with a final
// slash, a stash or a branch.
type LeftOut struct {
	Path string `json:"path"`
	// Reason is a phrase, such as "a secret".
	Reason string `json:"reason"`
}

// String gives the path with its reason, as in ".env (a secret)".
func (l LeftOut) String() string { return l.Path + " (" + l.Reason + ")" }

// ListLeftOut names at most so many, with a separator between them, and counts the rest.
func ListLeftOut(all []LeftOut, most int, separator string) string {
	var items []string
	for _, left := range all[:min(len(all), most)] {
		items = append(items, strings.ReplaceAll(left.String(), "\n", `\n`))
	}
	if len(all) > most {
		items = append(items, fmt.Sprint(len(all)-most, " more"))
	}
	return strings.Join(items, separator)
}
