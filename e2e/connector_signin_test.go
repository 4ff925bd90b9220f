//go:build e2e

package e2e

import (
	"maps"
	"path/filepath"
	"testing"

	"crux/internal/connector/recon"
)

func TestReconOfGeminiAndOpenCodeBehindACloudOrAGateway(t *testing.T) {
	t.Parallel()
	const gateway = `{"provider": {"ours": {"options": {"baseURL": "https://gateway.example.com"}}}}`
	for _, test := range []struct {
		agent, path, content string
		env                  map[string]string
		signedIn             bool
	}{
		{agent: "gemini", env: map[string]string{"GOOGLE_GENAI_USE_VERTEXAI": "true"}, signedIn: true},
		{agent: "gemini", env: map[string]string{"GOOGLE_GENAI_USE_VERTEXAI": "false"}},
		{agent: "gemini", env: map[string]string{"GOOGLE_GEMINI_BASE_URL": "https://gateway.example.com"}, signedIn: true},
		{agent: "gemini", path: "../home/.gemini/settings.json", content: `{"security": {"auth": {"selectedType": "vertex-ai"}}}`, signedIn: true},
		{agent: "gemini", path: "../home/.gemini/settings.json", content: `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`, signedIn: true},
		{agent: "gemini", path: ".gemini/.env", content: "# ours\nexport GOOGLE_GENAI_USE_VERTEXAI=true", signedIn: true},
		{agent: "opencode", env: map[string]string{"GOOGLE_CLOUD_PROJECT": "shop"}, signedIn: true},
		{agent: "opencode", env: map[string]string{"AWS_PROFILE": "work"}, signedIn: true},
		{agent: "opencode", env: map[string]string{"OPENCODE_CONFIG_CONTENT": gateway}, signedIn: true},
		{agent: "opencode", path: "opencode.json", content: gateway, signedIn: true},
		{agent: "opencode", path: "opencode.json", content: `{"provider": {"ours": {"options": {"apiKey": "{env:UNSET}"}}}}`},
	} {
		tm := newTeam(t, "agents: {}")
		tm.stubProgram(test.agent, "")
		maps.Copy(tm.env, test.env)
		if test.path != "" {
			tm.write(filepath.Join(tm.root, test.path), test.content)
		}
		if got := decode[recon.Result](tm, "recon", test.agent).Authenticated; got != test.signedIn {
			t.Errorf("%+v: signed in: %v", test, got)
		}
	}
}
