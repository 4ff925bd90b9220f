package claude

import "crux/plugins"

var _ plugins.Versioned = Plugin{}

// Release says how to get Claude Code and how to ask for its version.
func (Plugin) Release() plugins.Release {
	return plugins.Release{
		Tested:  TestedVersion,
		Install: "npm install -g @anthropic-ai/claude-code@" + TestedVersion,
		Args:    []string{"--version"},
		Env:     []string{"DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
	}
}
