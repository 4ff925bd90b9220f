package config

import (
	"path/filepath"
	"testing"
)

func TestConnectorsAsPlugins(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	root := t.TempDir()
	write(t, filepath.Join(root, ".crux", "agents", "mine.lua"), `error("looking at a project runs none of it")`)
	c, err := Load(write(t, filepath.Join(root, ".crux", "config.yaml"), `
generic_plugins: {cursor: {binary: c, ready_pattern: x}}
agents:
  a: {plugin: ClaudeCode}
  b: {plugin: "lua:cursor"}
  c: {plugin: cursor}
  d: {plugin: mine}
  e: {plugin: acp, command: gemini --acp}
  f: {plugin: acp, command: [my agent, --acp]}`), adapters)
	must(t, err)
	var got [][]string
	for _, agent := range c.Agents {
		got = append(got, append([]string{agent.Plugin, agent.Account}, agent.Command...))
	}
	equal(t, got, [][]string{
		{"claudecode", "claude"}, {"lua:cursor", ""}, {"cursor", ""}, {"mine", ""},
		{"acp", "", "gemini", "--acp"}, {"acp", "", "my agent", "--acp"},
	})
}
