// Package claude is the adapter for Claude Code. launch.go builds its command line, rules.go
// reads its screen, and hooks.go and transcript.go read what it reports about its turns.
//
// To fix a misread screen, start with rules.go.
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

var _ kit.Adapter = Plugin{}

// New returns the adapter for Claude Code.
func New() Plugin { return Plugin{Detector: read} }

// Name is what a team file calls this plugin.
func (Plugin) Name() string { return "claude" }

// Connector names the Lua connector that finds the program.
func (Plugin) Connector() string { return "claudecode" }

// Capabilities lists what Claude Code can do. An agent's permission may allow less.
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
		// C-u clears only one line. In an empty input, a second C-c exits.
		ClearKeys: []string{"C-c"},
	}
}

// Release says how to get Claude Code and how to ask for its version.
func (Plugin) Release() plugins.Release {
	return plugins.Release{
		Tested:  TestedVersion,
		Install: "npm install -g @anthropic-ai/claude-code@" + TestedVersion,
		Args:    []string{"--version"},
		Env:     []string{"DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
	}
}
