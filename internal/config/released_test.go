package config

import (
	"path/filepath"
	"testing"
	"time"

	"crux/generic"
	"crux/internal/testutil"
	"crux/pkg/types"
)

// Between them the two files have every key of the first release.
func TestReleasedConfigsMeanTheSame(t *testing.T) {
	own := load(t, contents(t, "testdata/released/config-1-own-nats.yaml"))
	equal(t, own.Hub, Hub{URL: "tls://nats.example.com:4222", Creds: filepath.Join(own.Root, "hub.creds"), CA: filepath.Join(own.Root, "ca.pem")})

	got := load(t, contents(t, "testdata/released/config-1.yaml"))
	dev := func(name string) types.AgentConfig {
		return types.AgentConfig{
			Name: name, Plugin: "claude", Role: "engineer", Permission: "elevated", Model: "opus", Instructions: "Test first.",
			Args: []string{"--verbose"}, Env: map[string]string{"KEY": "${KEY}"}, Unset: []string{"GONE"}, Workdir: filepath.Join(got.Root, "src"),
			Restart: "always", StartTimeout: 90 * time.Second, TurnTimeout: time.Hour, Allow: []string{"npm test"}, DenyAfter: 10 * time.Minute,
			CanMessage: []string{"critic"}, Account: "work", Budget: types.Budget{Tokens: 1_500_000, Cost: 5}, NoHooks: true, Worktree: true, KeepContext: true,
			Intercept: true, InterceptDomains: []string{"*.example.com"}, InterceptPattern: "/v1/",
		}
	}
	plain := func(name, plugin string, browser types.Browser) types.AgentConfig {
		return types.AgentConfig{
			Name: name, Plugin: plugin, Role: name, Permission: "standard", Workdir: got.Root,
			Restart: "on-failure", StartTimeout: time.Minute, TurnTimeout: 30 * time.Minute, Browser: browser,
		}
	}
	critic := plain("critic", "acp", types.Browser{})
	critic.Command, critic.Node, critic.Permission = []string{"agent", "--acp"}, "gpu-box", "readonly"
	equal(t, got, &Config{
		Path: got.Path, Root: got.Root, Project: struct{ Name string }{"café"},
		Agents: []types.AgentConfig{
			dev("dev-1"), dev("dev-2"), critic,
			plain("page", "browser", types.Browser{
				URL: "https://chat.example.com", Input: "#prompt", Message: ".answer", Generating: ".stop", Submit: "#send", SignIn: "#login",
				Binary: "chromium", Headless: true, Settle: 3, Timeout: 300,
			}),
			plain("tab", "browser", types.Browser{Port: 9222, Match: "Chat", Input: "#prompt", Message: ".answer", Settle: 2, Timeout: 120}),
		},
		Plugins: map[string]generic.Spec{"my-tool": {
			Name: "My Tool", Binary: filepath.Join(got.Root, "bin", "my-tool"), Args: []string{"--interactive"},
			Capabilities: []types.Capability{"code_review", "sql"}, ApproveKeys: []string{"y", "Enter"}, DenyKeys: []string{"n"},
			Patterns: generic.Patterns{
				ReadyPattern: "^> $", BusyPattern: `\.\.\.$`, ErrorPattern: "Error: (.+)", RateLimitPattern: "^rate limit", UnreachablePattern: "^503",
				BlockedPattern: `\[y/n\]`, ReadyLines: 2, Backoff: time.Minute, Settle: 50 * time.Millisecond,
			},
		}},
		Routes: []Route{{From: "engineer", To: "critic", Match: "done", Template: "Review: {{.Reply}}"}},
		Limits: Limits{MaxHops: 5, MaxAttempts: 4, MaxQueue: 300, MaxRate: 20},
		Budget: types.Budget{Tokens: 9_000_000, Cost: 20, Daily: true},
		Prices: map[string]Price{"opus": {Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3.75}},
		Notify: Notify{Desktop: true, Command: []string{"say", "-v"}, Webhook: "${HOOK}", On: []types.NoticeCause{"blocked", "idle"}},
		Work: Work{
			Base: "trunk", Copy: []string{".env"}, Setup: "npm ci", SetupTimeout: 3 * time.Minute,
			Gates: []Gate{{Name: "test", Run: "make test", Timeout: 2 * time.Minute}}, Review: "critic", Hooks: true, Retries: 1, Rounds: 2,
		},
		Hub:     Hub{Listen: "0.0.0.0:4222", Advertise: "hub.example.com:4222"},
		Keep:    Keep{Messages: Forever, Events: 7 * 24 * time.Hour, Traffic: 12 * time.Hour},
		Traffic: struct{ MaxSize int64 }{50 << 20},
	})
}

func TestReleasedAppliedFilesOpenWhole(t *testing.T) {
	testutil.ReadsReleased[Applied](t, "applied-*.json")
}
