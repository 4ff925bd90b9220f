package config_test

import (
	"os"
	"testing"

	"crux/internal/config"
	"crux/internal/starter"
)

func TestSchemaAcceptsWhatInitWrites(t *testing.T) {
	fallback, err := starter.Fallback()
	if err != nil {
		t.Fatal(err)
	}
	teams := []starter.Team{fallback}
	for _, shape := range starter.Shapes {
		withTasks := shape.Team([]string{"claude", "codex"})
		if withTasks.SeveralWriters() {
			withTasks.GiveWorktrees()
		}
		withTasks.Checks = starter.Checks{Setup: []starter.Step{{Run: "npm ci"}}, Gates: []starter.Step{{Run: "npm test"}}}
		teams = append(teams, shape.Team([]string{"claude"}), withTasks)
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
		if fault := config.SchemaFault(t, string(text)); fault != nil {
			t.Errorf("%v\n%s", fault, text)
		}
	}
}
