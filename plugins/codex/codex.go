// Package codex is the adapter for the Codex CLI. launch.go builds its command line, rules.go
// reads its screen, and hooks.go and transcript.go read what it reports about its turns.
//
// To fix a misread screen, start with rules.go.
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

var _ kit.Adapter = Plugin{}

// New returns the adapter for Codex.
func New() Plugin { return Plugin{Detector: read} }

// Name is what a team file calls this plugin.
func (Plugin) Name() string { return "codex" }

// Connector names the Lua connector that finds the program.
func (Plugin) Connector() string { return "codex" }

// Capabilities lists what Codex can do. An agent's permission may allow less.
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
		// C-u clears only one line. In an empty input, a second C-c exits.
		ClearKeys: []string{"C-c"},
	}
}

// Release says how to get Codex and how to ask for its version.
func (Plugin) Release() plugins.Release {
	return plugins.Release{Tested: TestedVersion, Install: "npm install -g @openai/codex@" + TestedVersion, Args: []string{"--version"}}
}
