package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func applyText(t *testing.T, root, text string) *Applied {
	t.Helper()
	path := filepath.Join(root, ".crux", "config.yml")
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
	applied, err := LoadApplied(path, []string{"claude"})
	check(t, err)
	return applied
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatWasAppliedComesBackWhole(t *testing.T) {
	root, file := t.TempDir(), filepath.Join(t.TempDir(), AppliedFile)
	check(t, os.MkdirAll(filepath.Join(root, ".crux", "agents"), 0o700))
	check(t, os.WriteFile(filepath.Join(root, ".crux", "agents", "own.lua"), []byte(`return {name = "Own", short_name = "own"}`), 0o600))
	t.Setenv("CRUX_AGENTS_DEV_PERMISSION", "readonly")
	applied := applyText(t, root, "agents: {dev: {plugin: claude}, own: {plugin: own, workdir: src}}\ngates: [make test]")
	applied.Base = "main"
	for _, save := range []string{"limits: {max_hops: 3}", "limits: {max_hops: 9, max_rate: 5}", "limits: {max_hops: 9, max_rate: 5}\ngates: ['true']"} {
		applied, _ = applied.WithLiveChanges(applyText(t, root, save))
	}
	if applied.Limits.MaxHops != 3 || applied.Limits.MaxRate != 5 || len(applied.Sources) != 3 {
		t.Fatalf("got %+v from %d texts", applied.Limits, len(applied.Sources))
	}
	check(t, applied.Save(file))

	check(t, os.RemoveAll(filepath.Join(root, ".crux")))
	t.Setenv("CRUX_AGENTS_DEV_PERMISSION", "autonomous")
	t.Setenv("CRUX_MERGE", "manual")
	resumed, err := RestoreApplied(file, root, []string{"claude"})
	check(t, err)
	if !reflect.DeepEqual(resumed.Config, applied.Config) || resumed.Base != "main" {
		t.Fatalf("got  %+v on %q\nwant %+v", resumed.Config, resumed.Base, applied.Config)
	}
	moved, err := RestoreApplied(file, "/moved", []string{"claude"})
	check(t, err)
	if moved.Agents[1].Workdir != "/moved/src" {
		t.Fatalf("the workdir of a project that has moved is %s", moved.Agents[1].Workdir)
	}

	check(t, applied.MarkTerminated(file))
	if ended, err := RestoreApplied(file, root, nil); ended != nil || err != nil {
		t.Fatalf("after SIGTERM got %v, %v", ended, err)
	}
	check(t, os.WriteFile(file, []byte("{"), 0o600))
	if _, err := RestoreApplied(file, root, nil); err == nil || !strings.Contains(err.Error(), "crux down") {
		t.Fatalf("a damaged file gave %v", err)
	}
}

func TestNoSecretOfTheEnvironmentIsStored(t *testing.T) {
	root, file := t.TempDir(), filepath.Join(t.TempDir(), AppliedFile)
	t.Setenv("NPM_TOKEN", "hush-hush-1")
	t.Setenv("CRUX_WORKTREES_SETUP", "./install hush-hush-1")
	t.Setenv("CRUX_NOTIFY_WEBHOOK", "https://chat.example/hush-hush-2")
	t.Setenv("CRUX_HUB_URL", "tls://hush-hush-3@nats.example:4222")
	applied := applyText(t, root, "agents: {dev: {plugin: claude, node: far, env: {A: '${NPM_TOKEN}'}}}")
	check(t, applied.Save(file))
	stored, err := os.ReadFile(file)
	check(t, err)
	if strings.Contains(string(stored), "hush") {
		t.Fatalf("a secret is in %s", stored)
	}

	t.Setenv("CRUX_NOTIFY_WEBHOOK", "")
	resumed, err := RestoreApplied(file, root, []string{"claude"})
	check(t, err)
	if resumed.Hub != applied.Hub || resumed.Work.Setup != applied.Work.Setup || !slices.Equal(resumed.MissingSecrets(), []string{"CRUX_NOTIFY_WEBHOOK"}) {
		t.Fatalf("got %+v, without %q", resumed.Config, resumed.MissingSecrets())
	}
	t.Setenv("CRUX_HUB_URL", "")
	if _, err := RestoreApplied(file, root, []string{"claude"}); err == nil || !strings.Contains(err.Error(), "set CRUX_HUB_URL") {
		t.Fatalf("without the hub's address got %v", err)
	}
}
