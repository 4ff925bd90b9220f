package recon

import (
	"strings"
	"testing"
)

// A result of any shape is read, and never shows a secret of the environment. § marks where it stands.
func FuzzRead(f *testing.F) {
	f.Add(`{"config": [{"path": "/§", "type": "§"}], "sessions": [{"id": "§", "modified": 1}], "project_paths": ["§"], "notes": "§", "metadata": {"§": ["§"]}}`)
	f.Add(`{"tools": {"mcp_servers": [{"name": "§", "command": "a §", "args": ["§"], "url": "https://§/", "transport": "§"}], "skills": {"§": "§"}}}`)
	const secret = "plumcakeplumcake"
	f.Setenv("SOME_TOKEN", secret)
	f.Fuzz(func(t *testing.T, returned string) {
		result, err := readResult([]byte(strings.ReplaceAll(returned, "§", secret)))
		if shown := asJSON(t, result); err == nil && strings.Contains(shown, secret) {
			t.Errorf("shown as %s", shown)
		}
	})
}
