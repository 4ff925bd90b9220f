package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/runner/hook/permit"
)

func TestPermit(t *testing.T) {
	rules := permit.Rules{Dir: t.TempDir(), Commands: []string{"git status"}}
	if err := os.MkdirAll(filepath.Join(rules.Dir, "web", "src"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(t.TempDir(), filepath.Join(rules.Dir, "web", "up")); err != nil {
		t.Fatal(err)
	}
	grants := func(payload []byte) bool {
		var output strings.Builder
		if err := Permit(bytes.NewReader(payload), &output, rules); err != nil {
			t.Fatal(err)
		}
		return output.Len() > 0
	}
	for _, test := range []struct {
		tool, dir, line string
		want            bool
	}{
		{"Bash", ".", "git status", true},
		{"Bash", "web", "cd src && git status", true},
		{"Bash", "web", "cd up && git status", false},
		{"Bash", "..", "git status", false},
		{"mcp__other__run", ".", "git status", false},
	} {
		payload, _ := json.Marshal(map[string]any{
			"tool_name": test.tool, "cwd": filepath.Join(rules.Dir, test.dir), "tool_input": map[string]string{"command": test.line},
		})
		if got := grants(payload); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
		if grants(payload[:len(payload)-1]) {
			t.Errorf("%+v: a truncated payload was granted", test)
		}
	}
}
