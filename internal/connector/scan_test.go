package connector_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
)

// versionFromFile finds an agent while $HOME/agent exists, with its text for a version.
const versionFromFile = `return { name = "A", short_name = "a", fingerprint = function()
  local path = praxis.expand_path("${HOME}/agent")
  return { available = praxis.path_exists(path), process_path = path, version = praxis.read_file(path) }
end }`

func TestWhatTheCacheRemembers(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", "")
	cache, _ := os.UserCacheDir()
	agent, script := filepath.Join(home, "agent"), catalog.Script{Path: "a.lua", Source: versionFromFile}
	age := func(by time.Duration) {
		files, _ := filepath.Glob(filepath.Join(cache, "crux", "fingerprints", "*"))
		for _, file := range files {
			if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 || os.Chtimes(file, time.Time{}, time.Now().Add(-by)) != nil {
				t.Errorf("%s is not a private file", file)
			}
		}
	}
	// Each step installs a version of its own name.
	for _, step := range []struct {
		name, want string
		change     func()
	}{
		{"absent", "", func() { os.Remove(agent) }},
		{"installed", "installed", func() {}},
		{"young", "installed", func() { age(10 * time.Second) }},
		{"other shell", "installed", func() { t.Setenv("SHLVL", "9") }},
		{"old", "old", func() { age(61 * time.Second) }},
		{"clock set back", "clock set back", func() { age(-time.Hour) }},
		{"other PATH", "other PATH", func() { t.Setenv("PATH", home) }},
		{"edited", "edited", func() { script.Source += "\n" }},
		{"gone", "", func() { os.Remove(agent) }},
		{"no cache", "no cache", func() { os.RemoveAll(cache); _ = os.WriteFile(cache, nil, 0o600) }},
	} {
		if err := os.WriteFile(agent, []byte(step.name), 0o600); err != nil {
			t.Fatal(err)
		}
		step.change()
		if found, err := connector.CachedFingerprint(t.Context(), script); err != nil || found.Version != step.want || found.Available != (step.want != "") {
			t.Fatalf("%s: got %+v, %v; want the version %q", step.name, found, err, step.want)
		}
	}
}

func TestAScanAsksAllAtOnceAndOutlastsOneThatHangs(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	waitingScript := func(own, other string) catalog.Script {
		return catalog.Script{ShortName: own, Path: own + ".lua", Source: strings.NewReplacer("OWN", own, "OTHER", other).Replace(`
return { name = "Agent OWN", short_name = "OWN", fingerprint = function()
  io.open(praxis.expand_path("${HOME}/OWN"), "w"):close()
  while not praxis.path_exists(praxis.expand_path("${HOME}/OTHER")) do praxis.sleep_ms(5) end
  return { available = true }
end }`)}
	}
	got := connector.Scan(t.Context(), []catalog.Script{waitingScript("alone", "nobody"), waitingScript("a", "b"), waitingScript("b", "a")}, false)
	if got[0].Available || !strings.Contains(got[0].Error, "alone.lua:4") || !strings.Contains(got[0].Error, "5s") {
		t.Errorf("got %+v, want a time limit with its line", got[0])
	}
	if !got[1].Available || got[2] != (connector.ScanResult{ShortName: "b", Name: "Agent b", Available: true}) {
		t.Errorf("got %+v, want both available", got[1:])
	}
}
