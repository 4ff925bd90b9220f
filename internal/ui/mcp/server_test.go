package mcp

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"crux/internal/api"
)

func TestHowTheToolsAreDeclared(t *testing.T) {
	near, far := sdk.NewInMemoryTransports()
	if _, err := newServer(&api.Client{}, "1", "").Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var destructive []string
	for tool, err := range client.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		if schema, _ := json.Marshal(tool.InputSchema); strings.Contains(string(schema), `"type":[`) {
			t.Errorf("%s has a list of types, which Gemini's API refuses: %s", tool.Name, schema)
		}
		if *tool.Annotations.DestructiveHint {
			destructive = append(destructive, tool.Name)
		}
	}
	if got := strings.Join(destructive, " "); got != "cancel_task close_task edit_task" {
		t.Errorf("the destructive tools are %q", got)
	}
}
