package permit

import (
	"fmt"
	"testing"
)

func TestAllows(t *testing.T) {
	allowed := []string{"npm test", "go vet", ""}
	for command, want := range map[string]bool{
		"npm test": true, "npm  test -- --grep=a src/b.js": true, "go vet ./...": true,
		"npm": false, "npm tests": false, "npm install": false, "X=1 npm test": false, "": false,
		"npm test; rm x": false, "npm test && rm x": false, "npm test\nrm x": false, "npm test\n": false,
		"npm test $(rm x)": false, "npm test `rm x`": false, "npm test >x": false, "npm test | sh": false,
	} {
		payload := fmt.Sprintf(`{"tool_name": "Bash", "tool_input": {"command": %q}}`, command)
		if got := Allows(allowed, []byte(payload)); got != want {
			t.Errorf("%q: got %t", command, got)
		}
	}
	if Allows(allowed, []byte(`{"tool_name": "mcp__other__run", "tool_input": {"command": "npm test"}}`)) {
		t.Error("another tool got through")
	}
}
