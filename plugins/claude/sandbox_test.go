package claude

import (
	"regexp"
	"slices"
	"testing"
)

func TestAskPatterns(t *testing.T) {
	s := setup{merged: settings{"permissions": map[string]any{"ask": []any{"Bash(npm publish:*)", "Bash(docker * push *)", "Edit(a)"}}}}
	for call, want := range map[string]bool{
		"Bash: rm -rf * && npm  publish":  true,
		"Bash: docker image push example": true,
		"Bash: rm -rf * && npm test":      false,
		"Edit: a":                         false,
	} {
		matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(call) }
		if slices.ContainsFunc(s.askPatterns(), matches) != want {
			t.Errorf("%s: want %t of %q", call, want, s.askPatterns())
		}
	}
}
