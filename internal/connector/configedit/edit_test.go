package configedit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newConfigs makes an agent's only config file, in a home of its own.
func newConfigs(t *testing.T, connector, name, content string) (Configs, File) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_STATE_HOME", "")
	path := filepath.Join(home, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	c := Configs{connector: connector, dir: home}
	c.addFile(path, "settings", nil)
	return c, c.files[0]
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestAddingAndRemovingLeavesTheSameBytes(t *testing.T) {
	for name, contents := range map[string][]string{
		"x.jsonc": {
			`{"mcpServers":{"a":{"command":"x"}},"n":1e400}`,
			"\ufeff{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {} // why\r\n\t}\r\n}\r\n",
			"{\n  \"mcpServers\": {\n    \"a\": {},\n    // \"b\": {}\n\n  },\n}",
			"{\n  \"mcpServers\": {}\n}\n",
			"{\n  \"mcpServers\": {\n    \"a\": {}\r\n  }\n}\n",
			"{\n  \"a\": {\"command\": \"x\"}\n}\n",
			"{\n  \"servers\": {\n    \"a\": {}\n  }\n}\n",
		},
		"x.toml": {
			"", "model = 'x'", "n = nan\n\n", "a = 1\r\nb = 2\n",
			"\ufeff[mcp_servers.a]\r\ncommand = 'x' # why\r\n\r\n# about b\r\n[b]\r\n",
			"mcp_servers = { a = { command = 'x' } }\n",
		},
	} {
		for _, content := range contents {
			c, file := newConfigs(t, "other", name, content)
			_, err := c.AddServer(Target{Name: "new"}, Server{Command: []string{"run", "it"}, Env: map[string]*string{"A": new("1")}})
			must(t, err)
			added := readFile(t, file.path)
			_, err = c.RemoveServer(Target{Name: "new"})
			must(t, err)
			if got := readFile(t, file.path); got != content {
				t.Errorf("%q\nbecame %q\nby way of %q", content, got, added)
			}
		}
	}
}

func TestOfDuplicateKeysTheLastIsSetAndBothAreRemoved(t *testing.T) {
	c, file := newConfigs(t, "cursor", "mcp.json", `{"mcpServers": {"a": {"command": "1"}, "a": {"command": "2"}}}`)
	_, err := c.SetServer(Target{Name: "a"}, Server{Command: []string{"3"}})
	if got := readFile(t, file.path); err != nil || got != `{"mcpServers": {"a": {"command": "1"}, "a": {"command": "3"}}}` {
		t.Errorf("%s, %v", got, err)
	}
	_, err = c.RemoveServer(Target{Name: "a"})
	if got := readFile(t, file.path); err != nil || got != `{"mcpServers": {}}` {
		t.Errorf("%s, %v", got, err)
	}
}

func TestBrokenContentIsRefusedWithItsLine(t *testing.T) {
	for _, c := range []struct {
		connector, name, content string
		line                     int
	}{
		{"opencode", "opencode.json", "{\n// fine\n\"a\": 1,\n}", 0},
		{"opencode", "opencode.json", "{\n\"a\": 1\n\"b\": 2}", 3},
		{"gemini", "settings.json", "{\n// fine\n\"a\": [1,\n]}", 3},
		{"claudecode", ".claude.json", "{\"a\": 1\n\n// no\n}", 3},
		{"claudecode", ".claude.json", "{\n\"a\": 1\n", 2},
		{"claudecode", ".claude.json", "\n[]", 2},
		{"claudecode", ".claude.json", "", 1},
		{"claudecode", "CLAUDE.md", "{\n\xff", 2},
		{"codex", "config.toml", "a = 1\nb = \n", 2},
		{"codex", "config.toml", "[a]\nb = 1\n[a]\n", 3},
	} {
		_, file := newConfigs(t, c.connector, c.name, "{}")
		_, err := file.Write(c.content, digest("{}"))
		problem, _ := errors.AsType[*SyntaxError](err)
		if c.line == 0 {
			must(t, err)
		} else if problem == nil || problem.Line != c.line || problem.Path != file.path || readFile(t, file.path) != "{}" {
			t.Errorf("%q: %v; want line %d, and the file as it was", c.content, err, c.line)
		}
	}
}

func TestWriteKeepsLinkAndModeAndPrivateBackups(t *testing.T) {
	_, file := newConfigs(t, "other", "dotfiles/notes.md", "0")
	target := file.path
	file.path = filepath.Join(t.TempDir(), "link.md")
	must(t, errors.Join(os.Symlink(target, file.path), os.Chmod(target, 0o664)))
	saved := Saved{Version: digest("0")}
	for i := range maxBackups + 2 {
		var err error
		saved, err = file.Write(fmt.Sprint(i+1), saved.Version)
		must(t, err)
	}
	if readFile(t, target) != "22" || readFile(t, saved.Backup) != "21" {
		t.Errorf("the file has %q and its backup %q", readFile(t, target), readFile(t, saved.Backup))
	}
	for path, want := range map[string]string{file.path: "L", target: "-rw-rw-r--", saved.Backup: "-rw-------", filepath.Dir(saved.Backup): "drwx------"} {
		if info, err := os.Lstat(path); err != nil || !strings.HasPrefix(info.Mode().String(), want) {
			t.Errorf("%s is %v, %v; want %s", path, info, err, want)
		}
	}
	for path, want := range map[string]int{target: 1, file.path: 1, saved.Backup: maxBackups} {
		if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != want {
			t.Errorf("beside %s: %v", path, entries)
		}
	}
}

func TestOnlyOneConcurrentWriterWins(t *testing.T) {
	_, file := newConfigs(t, "other", "notes.md", "old")
	var writers sync.WaitGroup
	var wins atomic.Int32
	for i := range 8 {
		writers.Go(func() {
			if _, err := file.Write(fmt.Sprint(i), digest("old")); err == nil {
				wins.Add(1)
			} else if !errors.Is(err, errChanged) {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if wins.Load() != 1 {
		t.Errorf("%d writers won", wins.Load())
	}
}

func TestHide(t *testing.T) {
	for name, content := range map[string]string{
		"a.json": `{"primaryApiKey": "SECRET", "maxTokens": 9, "mcpServers": {"a": {"command": "kept",
			"args": ["--token", "SECRET", "--api-key=SECRET", "-e", "DB=SECRET", "-H", "X-Id: SECRET", "postgres://me:SECRET@host/db", "kept"],
			// "OLD": "SECRET",
			"env": {"PLAIN": "SECRET"}, "headers": {"X": "SECRET"}, "url": "https://kept.example/SECRET0123456789abcdefghij/mcp?k=SECRET"}}}`,
		"a.toml": "# token = 'SECRET'\nmodel = 'kept'\n[mcp_servers.a]\ncommand = 'kept'\nbearer_token = '''\nSECRET'''\n" +
			"http_headers = { X = 'SECRET' }\n[mcp_servers.a.env]\nA = \"SECRET\"\n",
		"a.md": "kept\nexport MY_TOKEN=SECRET\nAuthorization: Bearer SECRET\n",
	} {
		_, file := newConfigs(t, "other", name, content)
		shown, err := file.Hide(content)
		must(t, err)
		if strings.Contains(shown, "SECRET") || strings.Count(shown, "kept") != strings.Count(content, "kept") {
			t.Errorf("%s is shown as\n%s", name, shown)
		}
		must(t, file.validate(shown, content))
	}
}
