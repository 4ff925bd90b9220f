// Package kit holds the code that the built-in adapters share: building a launch (launch.go),
// reading key bindings (chord.go), hook payloads (hooks.go) and transcripts (transcript.go),
// and the results of screen rules (observation.go).
package kit

import (
	"regexp"
	"sync"

	"crux/pkg/types"
	"crux/plugins"
)

// Adapter lists the interfaces that every built-in adapter implements.
type Adapter interface {
	plugins.AgentPlugin
	plugins.Reader
	plugins.Worker
	plugins.Describer
	plugins.Launcher
	plugins.Hooked
	plugins.Confiner
	plugins.Recorded
	plugins.Locator
	plugins.Metered
	plugins.Checker
	plugins.Advisor
	plugins.Versioned
	plugins.Connected
}

// Capabilities lists what a coding agent can do.
func Capabilities() []types.Capability {
	return []types.Capability{types.CapCodeGeneration, types.CapFileEditing, types.CapCodeReview, types.CapShellExecution}
}

// Pattern returns a regular expression that is compiled on first use, so that commands which do
// not need it start fast. Unlike screen.NewPattern, it is case-sensitive.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
