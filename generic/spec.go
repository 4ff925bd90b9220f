// Package generic is the regex plugin, which drives any program that shows a prompt. A Spec
// holds the patterns from the team file. Start with Plugin.Read in read.go, which applies them
// to a screen.
package generic

import (
	"time"

	"crux/pkg/types"
)

// Spec is one entry of generic_plugins. Only Binary and ReadyPattern are required.
type Spec struct {
	Name         string
	Binary       string
	Args         []string
	Capabilities []types.Capability
	// ApproveKeys and DenyKeys are tmux key names that answer a question.
	ApproveKeys, DenyKeys []string
	// Interpreter says whether the program executes its input, as a shell does. If it is nil, crux
	// decides by the command line.
	Interpreter *bool
	Patterns
}

// Patterns is the part of a Spec that can change under a running program.
type Patterns struct {
	ReadyPattern       string
	BusyPattern        string
	ErrorPattern       string
	RateLimitPattern   string
	UnreachablePattern string
	BlockedPattern     string
	ReadyLines         int
	Backoff            time.Duration
	Settle             time.Duration
}
