package config_test

import (
	"os"
	"testing"

	"crux/internal/config"
	"crux/internal/setup/initialize"
)

func TestSchemaAcceptsWhatInitWrites(t *testing.T) {
	fallback, err := initialize.FallbackTeam()
	if err != nil {
		t.Fatal(err)
	}
	teams := []initialize.Team{fallback}
	for _, preset := range initialize.Presets {
		withTasks := preset.Team([]string{"claude", "codex"})
		if withTasks.HasSeveralWriters() {
			withTasks.EnableWorktrees()
		}
		withTasks.Checks = initialize.Checks{Setup: []initialize.Step{{Run: "npm ci"}}, Gates: []initialize.Step{{Run: "npm test"}}}
		teams = append(teams, preset.Team([]string{"claude"}), withTasks)
	}
	for _, team := range teams {
		path, err := team.Write(t.TempDir(), false)
		if err != nil {
			t.Fatal(err)
		}
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if schemaErr := config.ValidateWithSchema(t, string(text)); schemaErr != nil {
			t.Errorf("%v\n%s", schemaErr, text)
		}
	}
}
