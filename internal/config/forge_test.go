package config

import (
	"strings"
	"testing"
)

func decodeForge(text string, env map[string]string) (*Applied, error) {
	return newDecoder("/shop/.crux/config.yaml", nil, func(name string) string { return env[name] }).decodeApplied([]byte(text))
}

func TestAMistakeInForgeQuotesNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"token: hunter2hunter2":                     "token must name a variable",
		"token: '${A}hunter2'":                      "token must name a variable",
		"url: 'https://dana:hunter2@example.com'":   "url holds a login",
		"url: git.example.com":                      "url is not the address of a site",
		"url: 'https://example.com/?token=hunter2'": "url is not the address of a site",
		"url: https://example.com/api/v1/":          "url is the address of a repository or an API",
		"remote: 'https://hunter2@example.com/a/b'": "remote is not the name of a git remote",
		"poll: 1ms": "poll 1ms is too short",
	} {
		_, err := decodeForge("forge:\n  "+text, nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestUsesForge(t *testing.T) {
	for text, want := range map[string]bool{"merge: manual": false, "merge: pr": true, "forge: {remote: origin}": true} {
		applied, err := decodeForge(text, nil)
		if err != nil || applied.Work.UsesForge() != want {
			t.Errorf("%s: got %v, want %t", text, err, want)
		}
	}
}

func TestAnOverrideMayHoldTheToken(t *testing.T) {
	applied, err := decodeForge("forge: {kind: Forgejo, url: 'https://example.com/'}", map[string]string{"CRUX_FORGE_TOKEN": "hunter2hunter2"})
	if err != nil {
		t.Fatal(err)
	}
	if f := applied.Work.Forge; f.Kind != Gitea || f.URL != "https://example.com" || f.TokenVariable() != "CRUX_FORGE_TOKEN" {
		t.Errorf("got %+v", f)
	}
	if stored := applied.Sources[0].Overrides; len(stored) > 0 {
		t.Errorf("it stores %v", stored)
	}
}
