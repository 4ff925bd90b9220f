//go:build e2e

package configedit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/fileutil"
	"crux/internal/testutil/limittest"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 768) {
		return
	}
	limittest.Edge(t, "Size of an agent's settings file", "at most 64 MiB", func(n int) error {
		path := filepath.Join(t.TempDir(), "settings.json")
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Truncate(path, int64(n)))
		_, err := fileutil.ReadSettings(path)
		return err
	})
	hide := func(name, text string) error {
		_, err := File{path: name}.Hide(text)
		return err
	}
	lists := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	limittest.Edge(t, "Levels in an agent's JSON settings", "a.json:2: ", func(n int) error {
		return hide("a.json", "{\"[\\\"[\": // [\n/* [ */"+lists(n-1)+"}")
	})
	limittest.Edge(t, "Levels in an agent's TOML settings", "a.toml:2: ", func(n int) error {
		return hide("a.toml", "[a.b]\nc.d = {e = "+lists(n-5)+"}")
	})
	for _, err := range []error{
		hide("a.json", strings.Repeat("[", 8<<20)),
		hide("a.toml", strings.Repeat("a.", 100_000)+"a = 1"),
		hide("a.toml", "["+strings.Repeat("a.", 100_000)+"a]"),
	} {
		if err == nil || !strings.Contains(err.Error(), "200 levels") {
			t.Errorf("far too deep: %v", err)
		}
	}
}
