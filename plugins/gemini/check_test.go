package gemini

import (
	"strings"
	"testing"
)

func TestNoAdviceAgainstVertexOrAGateway(t *testing.T) {
	for auth, env := range map[string]map[string]string{
		"vertex-ai":      {"GOOGLE_API_KEY": "key"},
		"":               {"GEMINI_API_KEY": "key", "GOOGLE_GENAI_USE_VERTEXAI": "true"},
		"gemini-api-key": {"GEMINI_API_KEY": "token", "GOOGLE_GEMINI_BASE_URL": "https://gateway.example.com"},
	} {
		s := newTestEnv(t)
		env["HOME"] = s.home
		getenv := func(name string) string { return env[name] }
		s.write(userFile(getenv), `{"security": {"auth": {"selectedType": "`+auth+`"}}}`)
		if advice := New().Advise(s.cfg, getenv); advice != nil {
			t.Errorf("%v: %q", env, advice)
		}
	}
}

func TestAdvise(t *testing.T) {
	s := newTestEnv(t)
	getenv := func(name string) string { return map[string]string{"HOME": s.home, "GEMINI_API_KEY": "key"}[name] }
	s.write(userFile(getenv), `{"mcp": {"allowed": ["mine"]}}`)
	s.contains(strings.Join(New().Advise(s.cfg, getenv), "\n"), "GEMINI_API_KEY", "mcp.allowed")
	if !s.launch().NoTools {
		t.Error("the launch would wait for tools that never come")
	}
	s.write(userFile(getenv), `{"security": {"auth": {"selectedType": "oauth-personal"}}}`)
	if advice := New().Advise(s.cfg, getenv); advice != nil {
		t.Errorf("advice on a sound set-up: %q", advice)
	}
}
