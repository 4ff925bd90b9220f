// Package gemini adapts Gemini CLI: it launches it, reads its screen, and
// understands its hooks and transcripts.
//
// The screen is read by position before words, since a reply can quote any of
// them. `go run ./e2e/capture -agent gemini` checks the rules against the real
// agent and refreshes the fixtures.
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

var _ kit.HookedAdapter = Plugin{}

// New returns the adapter for Gemini CLI.
func New() Plugin { return Plugin{Detector: read} }

// Name is what a team file calls this plugin.
func (Plugin) Name() string { return "gemini" }

// Connector names the Lua connector that finds the program.
func (Plugin) Connector() string { return "gemini" }

// Capabilities lists what Gemini CLI can do, before any tier narrows it.
func (Plugin) Capabilities() []types.Capability { return kit.Capabilities() }

// Traits describes Gemini CLI's interface.
func (Plugin) Traits() plugins.Traits {
	return plugins.Traits{
		FullScreen: true,
		SenderLine: true,
		// It passes a folded paste on as it is, so the sender line loses nothing.
		OnePaste:  true,
		LateTools: true,
		// It does so with a prompt that would not fit its context.
		ReturnsPrompts: true,
		// Just after a paste, Enter starts a new line instead of submitting.
		Settle: 300 * time.Millisecond,
		// It empties its input, and shows the turn only once it has read the prompt's files.
		Lag: 2 * time.Second,
		// Its limits that name no time are daily quotas: shorter ones it retries itself.
		Backoff:       10 * time.Minute,
		InterruptKeys: []string{"Escape"},
		// C-u clears one line only. On an empty box, a second C-c exits.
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
