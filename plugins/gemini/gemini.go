// Package gemini is the adapter for Gemini CLI. launch.go builds its command line, rules.go
// reads its screen, and hooks.go and transcript.go read what it reports about its turns.
//
// To fix a misread screen, start with rules.go.
package gemini

import (
	"time"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// TestedVersion is the release of Gemini CLI that the fixtures come from.
const TestedVersion = "0.61.0"

// Plugin is the adapter. It holds no state.
type Plugin struct{ plugins.Detector }

var _ kit.Adapter = Plugin{}

// New returns the adapter for Gemini CLI.
func New() Plugin { return Plugin{Detector: read} }

// Name is what a team file calls this plugin.
func (Plugin) Name() string { return "gemini" }

// Connector names the Lua connector that finds the program.
func (Plugin) Connector() string { return "gemini" }

// Capabilities lists what Gemini CLI can do. An agent's permission may allow less.
func (Plugin) Capabilities() []types.Capability { return kit.Capabilities() }

// Traits describes Gemini CLI's interface.
func (Plugin) Traits() plugins.Traits {
	return plugins.Traits{
		FullScreen: true,
		SenderLine: true,
		// It sends a collapsed paste to the model unchanged, so the sender line can be part of it.
		OnePaste:  true,
		LateTools: true,
		// It returns a prompt that would not fit its context.
		ReturnsPrompts: true,
		// Just after a paste, Enter starts a new line instead of submitting.
		Settle: 300 * time.Millisecond,
		// It empties its input, and shows the turn only once it has read the prompt's files.
		Lag: 2 * time.Second,
		// A limit that names no time is a daily quota. Gemini CLI retries shorter limits itself.
		Backoff:       10 * time.Minute,
		InterruptKeys: []string{"Escape"},
		// C-u clears only one line. In an empty input, a second C-c exits.
		ClearKeys: []string{"C-c"},
	}
}

// Release says how to get Gemini CLI and how to ask for its version.
func (Plugin) Release() plugins.Release {
	return plugins.Release{
		Tested:  TestedVersion,
		Install: "npm install -g @google/gemini-cli@" + TestedVersion,
		Args:    []string{"--version"},
		Env:     []string{"GEMINI_CLI_NO_RELAUNCH=true"},
	}
}
