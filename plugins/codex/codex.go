// Package codex adapts the Codex CLI: it launches it, reads its screen, and
// understands its hooks and transcripts.
//
// The screen is read by position, style and pane title before words, since a
// reply can quote any of them. `go run ./e2e/capture -agent codex` checks the rules
// against the real agent and refreshes the fixtures.
package codex

import (
	"time"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// TestedVersion is the release of Codex that the fixtures come from.
const TestedVersion = "0.169.0"

// Plugin is the adapter. It holds no state.
type Plugin struct{ plugins.Detector }

var _ kit.HookedAdapter = Plugin{}

// New returns the adapter for Codex.
func New() Plugin { return Plugin{Detector: read} }

// Name is what a team file calls this plugin.
func (Plugin) Name() string { return "codex" }

// Connector names the Lua connector that finds the program.
func (Plugin) Connector() string { return "codex" }

// Capabilities lists what Codex can do, before any tier narrows it.
func (Plugin) Capabilities() []types.Capability { return kit.Capabilities() }

// Traits describes Codex's interface.
func (Plugin) Traits() plugins.Traits {
	return plugins.Traits{
		FullScreen: true,
		SenderLine: true,
		// Codex 0.169 reads 1024 bytes at a time, and once they hold a whole paste it
		// leaves the rest unread until the next key.
		OnePaste: true,
		// The title shows no work for about 100ms between two queued turns.
		Settle: 150 * time.Millisecond,
		// The input empties at once, and the title follows within about 300ms.
		Lag:           2 * time.Second,
		InterruptKeys: []string{"Escape"},
		// C-u clears one line only. On an empty box, a second C-c exits.
		ClearKeys: []string{"C-c"},
	}
}

// Release says how to get Codex and how to ask for its version.
func (Plugin) Release() plugins.Release {
	return plugins.Release{Tested: TestedVersion, Install: "npm install -g @openai/codex@" + TestedVersion, Args: []string{"--version"}}
}
