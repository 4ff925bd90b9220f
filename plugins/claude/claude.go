// Package claude adapts Claude Code: it launches it, reads its screen, and
// understands its hooks and transcripts.
//
// The screen is read by position and colour before words, since a reply can
// quote any of them. `go run ./e2e/capture` checks the rules against the real
// agent and refreshes the fixtures.
package claude

import (
	"time"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// TestedVersion is the release of Claude Code that the fixtures come from.
const TestedVersion = "2.1.328"

// Plugin is the adapter. It holds no state.
type Plugin struct{ plugins.Detector }

var _ kit.HookedAdapter = Plugin{}

// New returns the adapter for Claude Code.
func New() Plugin { return Plugin{Detector: read} }

// Name is what a team file calls this plugin.
func (Plugin) Name() string { return "claude" }

// Connector names the Lua connector that finds the program.
func (Plugin) Connector() string { return "claudecode" }

// Capabilities lists what Claude Code can do, before any tier narrows it.
func (Plugin) Capabilities() []types.Capability { return kit.Capabilities() }

// Traits describes Claude Code's interface.
func (Plugin) Traits() plugins.Traits {
	return plugins.Traits{
		FullScreen:     true,
		SenderLine:     true,
		QuickEnter:     true,
		LateTools:      true,
		ReturnsPrompts: true,
		// Longer than a few frames: one change, such as a dialog giving way to the
		// running turn, can be drawn in several.
		Settle:         150 * time.Millisecond,
		InterruptKeys:  []string{"Escape"},
		BackgroundKeys: []string{"C-x", "C-k", "C-x", "C-k"},
		// C-u clears one line only. On an empty box, a second C-c exits.
		ClearKeys: []string{"C-c"},
	}
}
