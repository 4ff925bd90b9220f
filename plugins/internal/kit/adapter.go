package kit

import (
	"crux/pkg/types"
	"crux/plugins"
)

// Adapter is what every built-in adapter is.
type Adapter interface {
	plugins.AgentPlugin
	plugins.Reader
	plugins.Describer
	plugins.Launcher
	plugins.Recorded
	plugins.Locator
	plugins.Metered
	plugins.Checker
	plugins.Advisor
	plugins.Versioned
	plugins.Connected
}

// HookedAdapter is an Adapter for an agent that has hooks.
type HookedAdapter interface {
	Adapter
	plugins.Hooked
}

// Capabilities lists what a coding agent can do.
func Capabilities() []types.Capability {
	return []types.Capability{types.CapCodeGeneration, types.CapFileEditing, types.CapCodeReview, types.CapShellExecution}
}
