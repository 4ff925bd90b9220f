package claude

import (
	"strings"
	"testing"

	"crux/pkg/types"
)

func TestAdviseOnAnAPIKey(t *testing.T) {
	advice := New().Advise(types.AgentConfig{}, func(name string) string { return map[string]string{"ANTHROPIC_API_KEY": "sk-secret"}[name] })
	if len(advice) != 1 || !strings.Contains(advice[0], "{ANTHROPIC_API_KEY: null}") || strings.Contains(advice[0], "sk-secret") {
		t.Errorf("advice %q", advice)
	}
}

func TestCheck(t *testing.T) {
	for words, cfg := range map[string]types.AgentConfig{
		"":                 {Allow: []string{"npm test"}},
		"permission mode":  {Args: []string{"--permission-mode=auto"}},
		"it can write":     {Permission: types.PermissionReadonly, Allow: []string{"npm test"}},
		"compound command": {Allow: []string{"make && make test"}},
	} {
		if got := strings.Join(New().Check(cfg), "\n"); !strings.Contains(got, words) || (got == "") != (words == "") {
			t.Errorf("%+v: warnings %q; want %q", cfg, got, words)
		}
	}
}
