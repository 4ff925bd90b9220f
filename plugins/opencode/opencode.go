// Package opencode is the adapter for OpenCode. launch.go builds its command line, rules.go
// reads its screen, and hooks.go and transcript.go read what it reports about its turns. Its
// transcripts are in SQLite (store.go).
//
// To fix a misread screen, start with rules.go.
//
// OpenCode has no hooks, so crux adds them as a plugin of its terminal interface, hooks.js. A
// plugin of its server would make each start wait for a package to be installed from npm.
package opencode

import (
	"time"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// TestedVersion is the release of OpenCode that the fixtures come from.
const TestedVersion = "1.18.33"

// Plugin is the adapter. It holds no state.
type Plugin struct{ plugins.Detector }

var _ kit.Adapter = Plugin{}

// New returns the adapter for OpenCode.
func New() Plugin { return Plugin{Detector: read} }

// Name is what a team file calls this plugin.
func (Plugin) Name() string { return "opencode" }

// Connector names the Lua connector that finds the program.
func (Plugin) Connector() string { return "opencode" }

// Capabilities lists what OpenCode can do. An agent's permission may allow less.
func (Plugin) Capabilities() []types.Capability { return kit.Capabilities() }

// Traits describes OpenCode's interface.
func (Plugin) Traits() plugins.Traits {
	return plugins.Traits{
		// All of a user's OpenCode processes share one store, and two that create it at once can
		// deadlock.
		StartsAlone: true,
		FullScreen:  true,
		SenderLine:  true,
		// In a paste of its own, a text would lose its first indent, and the path of an image would
		// attach that image.
		OnePaste: true,
		Settle:   150 * time.Millisecond,
		// It empties the input at once, but the first prompt loads much of the program.
		Lag:             10 * time.Second,
		ReportsEveryEnd: true,
		// Two Escapes that arrive together read as Alt-Escape, so each is spelled
		// out as in the kitty keyboard protocol.
		InterruptKeys: []string{"Escape", "[27u", "Escape", "[27u"},
		ClearKeys:     []string{"C-c"},
	}
}

// Release says how to get OpenCode and how to ask for its version.
func (Plugin) Release() plugins.Release {
	return plugins.Release{
		Tested:  TestedVersion,
		Install: "npm install -g opencode-ai@" + TestedVersion,
		Args:    []string{"--version"},
		Env:     []string{"OPENCODE_DISABLE_AUTOUPDATE=1"},
	}
}
