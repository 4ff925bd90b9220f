package recon

import (
	"encoding/json"
	"strings"
	"testing"
)

func asJSON(t *testing.T, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func readJSON(t *testing.T, returned string) string {
	t.Helper()
	result, err := readResult([]byte(returned))
	if err != nil {
		t.Fatal(err)
	}
	return asJSON(t, result)
}

func TestEveryListIsPresent(t *testing.T) {
	want := `{"authenticated":false,"config":[],"tools":{"mcp_servers":[],"skills":[],"internal_tools":[]},"sessions":[],` +
		`"project_paths":[],"metadata":{},"notes":["the connector does not say whether the agent is signed in"]}`
	for _, returned := range []string{
		`null`, `{}`, `[]`, `7`, `"text"`, `{"tools": 3, "config": false}`,
		`{"config": {}, "tools": [], "sessions": {}, "project_paths": {}, "metadata": [], "notes": {}}`,
		`{"tools": {"mcp_servers": {}, "skills": [null], "internal_tools": [[]]}}`,
	} {
		if got := readJSON(t, returned); got != want {
			t.Errorf("%s gave %s", returned, got)
		}
	}
}

func TestForeignShapes(t *testing.T) {
	for returned, want := range map[string]string{
		`{"authenticated": "yes"}`:                            `"authenticated":true`,
		`{"config": [{"path": "/a", "config_type": "main"}]}`: `"config":[{"path":"/a","type":"main"}]`,
		`{"config": ["/a"]}`:                                  `"config":[{"path":"/a","type":""}]`,
		`{"project_paths": {"1": "/a", "3": "/b"}}`:           `"project_paths":["/a","/b"]`,
		`{"tools": {"internal_tools": ["Bash"]}}`:             `"internal_tools":[{"name":"Bash"}]`,
		`{"tools": {"mcp_servers": {"db": {"command": ["run", 1], "env": ["A=b"], "disabled": true}}}}`: `{"name":"db","source":"",` +
			`"project":"","transport":"","command":"run","args":["1"],"url":"","env_names":["A"],"header_names":[],"enabled":false}`,
		`{"sessions": ["old", {"session_id": "5d1c0a52-7b1e-4c0f-9a77-0e6f3d2b8c41", "last_modified": 86400, "message_count": 2}]}`: `[{"id":` +
			`"5d1c0a52-7b1e-4c0f-9a77-0e6f3d2b8c41","modified":"1970-01-02T00:00:00Z","messages":2},{"id":"old"}]`,
		`{"metadata": {"model": "m1", "auth_type": "oauth", "has_key": true}}`: `{"auth_type":"oauth","has_key":true,"model":"m1"}`,
	} {
		if got := readJSON(t, returned); !strings.Contains(got, want) {
			t.Errorf("%s gave %s\nwant %s in it", returned, got, want)
		}
	}
}

func TestAForeignScriptShowsNoSecret(t *testing.T) {
	t.Setenv("SHOP_API_KEY", "hush-from-outside")
	got := readJSON(t, `{
		"authenticated": "hush",
		"config": [{"path": "/a", "contents": "hush"}],
		"tools": {"mcp_servers": [
			{"name": "joined", "command": "npx db --token hush -e A=hush -H Authorization: Bearer hush"},
			{"name": "raw", "args": ["hush-twice-1"], "env": {"A": "hush-twice-1"}, "headers": {"B": "hush"}, "token": "hush"},
			{"name": "web", "address": "https://me:hush@example.com/hush0123456789/sse?a=hush"}]},
		"sessions": [{"id": "a", "content": "hush", "title": "use password=hush"}],
		"metadata": {"api_keys": ["hush"], "seen": "hush-from-outside", "file": "[a]\nb = 'hush'", "raw": "{\"a\": \"hush\"}"},
		"notes": ["/a: expected a value but found \"hush\"", "cannot parse:\nb = hush"]}`)
	if strings.Contains(got, "hush") || !strings.Contains(got, `"npx db --token [redacted]`) {
		t.Error(got)
	}
}
