package gemini

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"crux/pkg/types"
)

func TestEntryKeepsTheRestOfTheFile(t *testing.T) {
	for _, before := range []string{
		"", "{}", "// only { a comment\n{ /* \"hooks\": é */ }",
		`{"general": {"sessionRetention": {"maxAge": "9d"}}, "hooks": {"AfterAgent": []}, "mcpServers": {}}`,
		`{"hooks": {}, "hooks": {"BeforeAgent": [{"hooks": [{"command": "curl http://x/*y \" //"}]}] // last` + "\r\n}}",
	} {
		s := newTestEnv(t)
		path := ProjectFile(s.cfg.Workdir)
		s.write(path, before)
		s.contains(s.launch().Notice, path)

		after := s.read(path)
		rest := after
		for _, r := range before {
			var found bool
			_, rest, found = strings.Cut(rest, string(r))
			if !found {
				t.Fatalf("%s lost text in:\n%s", before, after)
			}
		}
		parsed, err := parseSettings([]byte(after))
		s.must(err)
		s.contains(strings.ReplaceAll(string(parsed.MCPServers["crux"]), " ", ""), `"CRUX_TOKEN":"${CRUX_TOKEN:-}"`)
		s.contains(string(parsed.Hooks["BeforeAgent"])+string(parsed.Hooks["AfterAgent"]), hookVariable)
		if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
			t.Errorf("the mode became %v", info.Mode())
		}
		if strings.Contains(after, "hush") || strings.Contains(after, "/opt") || strings.Contains(after, s.cfg.Workdir) {
			t.Errorf("a secret or a path is in:\n%s", after)
		}
		s.cfg.Permission, s.context.Hook, s.context.Recall = types.PermissionReadonly, nil, nil
		if notice := s.launch().Notice; notice != "" || s.read(path) != after {
			t.Errorf("another launch changed %s again", before)
		}
	}
}

func TestAnOlderEntryGetsWhatItLacks(t *testing.T) {
	s := newTestEnv(t)
	const old = `[{"hooks": [{"name": "crux", "type": "command", "command": "${GEMINI_CLI_CRUX_HOOK:-true}"}]}]`
	s.write(ProjectFile(s.cfg.Workdir), `{"hooks": {"SessionStart": `+old+`, "BeforeAgent": `+old+`, "AfterAgent": `+old+`, "PreCompress": `+old+`}}`)
	s.launch()
	hooks := readSettings(ProjectFile(s.cfg.Workdir)).Hooks
	for _, event := range []string{"SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent", "PreCompress"} {
		if count := strings.Count(string(hooks[event]), hookVariable); count != 1 {
			t.Errorf("%s has crux's hook %d times", event, count)
		}
	}
	s.contains(string(hooks["BeforeAgent"]), instructionsVariable)
}

func TestEntryIsAddedOnceByManyLaunches(t *testing.T) {
	s := newTestEnv(t)
	var launches sync.WaitGroup
	var notices atomic.Int32
	for range 8 {
		launches.Go(func() {
			if notice, err := addEntry(s.cfg.Workdir, s.context); err != nil {
				t.Error(err)
			} else if notice != "" {
				notices.Add(1)
			}
		})
	}
	launches.Wait()
	text := s.read(ProjectFile(s.cfg.Workdir))
	if files := listFiles(filepath.Join(s.cfg.Workdir, ".gemini"), "", ""); notices.Load() != 1 || len(files) != 1 || !json.Valid([]byte(text)) {
		t.Errorf("%d notices, files %q:\n%s", notices.Load(), files, text)
	}
}

func TestEntryLeavesAloneWhatItCannotEdit(t *testing.T) {
	for _, before := range []string{`{"a": 1,}`, `[]`, `null`, `{"hooks": []}`, `{"hooks": {"AfterAgent": {}}}`, `{} /* open`} {
		s := newTestEnv(t)
		path := ProjectFile(s.cfg.Workdir)
		s.write(path, before)
		if _, err := New().Launch(s.cfg, s.context); err == nil || !strings.Contains(err.Error(), path) || s.read(path) != before {
			t.Errorf("%s: error %v, and the file holds %s", before, err, s.read(path))
		}
	}
	s := newTestEnv(t)
	s.cfg.Workdir = s.home
	if _, err := New().Launch(s.cfg, s.context); err == nil || listFiles(s.home, "", "") != nil {
		t.Errorf("in the home folder: error %v, files %q", err, listFiles(s.home, "", ""))
	}
}

func TestEntryFollowsALink(t *testing.T) {
	s := newTestEnv(t)
	target := filepath.Join(s.cfg.Workdir, ".gemini", "shared.json")
	s.write(target, "{}")
	s.must(os.Symlink(target, ProjectFile(s.cfg.Workdir)))
	s.launch()
	s.contains(s.read(target), hookVariable)
}
