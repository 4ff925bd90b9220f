package acp

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"crux/internal/connector/session"
)

func TestANewGeminiSessionIsKept(t *testing.T) {
	home := t.TempDir()
	a := start(t, session.Settings{}, "HOME="+home)
	a.info.AgentInfo.Name = "gemini-cli"
	chats := filepath.Join(home, ".gemini", "tmp", "shop", "chats")
	must(t, os.MkdirAll(chats, 0o700))
	for _, text := range []string{"the conversation", "what a load leaves"} {
		must(t, os.WriteFile(filepath.Join(chats, "session-2026-01-02T03-04-12345678.jsonl"), []byte(text), 0o600))
		a.protectGeminiSession("12345678-90", time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC))
	}
	kept, err := os.ReadFile(filepath.Join(chats, "session-2026-01-02T03-04-00-12345678.jsonl"))
	must(t, err)
	equal(t, string(kept), "the conversation")
}

func TestCodexKeepsTheUsersConfigBesideOurTools(t *testing.T) {
	env := withCodexTools([]string{`CODEX_CONFIG={"model":"gpt-6-sol"}`}, session.Settings{Command: []string{"codex-acp"}, Tools: []string{"crux", "mcp"}})
	contains(t, lookupEnv(env, codexConfigVariable), `"model":"gpt-6-sol"`)
	contains(t, lookupEnv(env, codexConfigVariable), `"omit_tools_from":["deferred"]`)
}

func TestAKeyNeverReplacesAGeminiLogin(t *testing.T) {
	for settings, signsIn := range map[string]bool{`{}`: true, `{"security": {"auth": {"selectedType": "oauth-personal"}}}`: false} {
		home := t.TempDir()
		must(t, os.Mkdir(filepath.Join(home, ".gemini"), 0o700))
		must(t, os.WriteFile(filepath.Join(home, ".gemini", "settings.json"), []byte(settings), 0o600))
		a, err := Start(t.Context(), Program{Path: fakeAgent, Args: []string{"-locked"}, Env: []string{"HOME=" + home, "FAKE_API_KEY=dummy"}}, session.Settings{}, nil)
		must(t, err)
		t.Cleanup(a.Close)
		a.info.AgentInfo.Name = "gemini-cli"
		_, err = a.NewSession(t.Context(), t.TempDir(), "")
		equal(t, err == nil, signsIn)
	}
}
