package permit

import (
	"encoding/json"
	"strings"
	"testing"
)

// What is let through starts with the allowed words, and has nothing that a shell gives a meaning to.
func FuzzAllows(f *testing.F) {
	for _, seed := range []string{"go test ./...", "go test; rm x", "go test\nrm x", "go testx", "go\ttest $(x)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		payload, _ := json.Marshal(map[string]any{"tool_name": "Bash", "tool_input": map[string]string{"command": line}})
		allowed := []string{"go test", ""}
		if Allows(allowed, payload[:len(payload)-1]) {
			t.Error("half a payload is let through")
		}
		starts := strings.HasPrefix(strings.Join(strings.Fields(line), " ")+" ", "go test ")
		if Allows(allowed, payload) && (!starts || strings.ContainsAny(line, "|&;<>()$`\\\"'\n\r*?[#~!{\x00")) {
			t.Errorf("%q is let through", line)
		}
	})
}
