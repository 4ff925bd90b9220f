package supervisor

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestATokenIdentifiesOnlyItsAgentInItsProject(t *testing.T) {
	load := func(path string) tokens {
		loaded, err := loadTokens(path)
		if err != nil {
			t.Fatal(err)
		}
		return loaded
	}
	path := filepath.Join(t.TempDir(), "secret")
	token := load(path).of("dev.1")
	next := load(path) // as after a crash
	if agent, ok := next.identify(token); !ok || agent != "dev.1" {
		t.Errorf("the next supervisor took the token for %q, %t", agent, ok)
	}
	_, signature, _ := strings.Cut(token, ".")
	otherName, _, _ := strings.Cut(next.of("lead"), ".")
	for what, wrong := range map[string]string{
		"an empty token":           "",
		"a token that is cut":      token[:len(token)-1],
		"another agent's name":     otherName + "." + signature,
		"another project's token":  load(filepath.Join(t.TempDir(), "secret")).of("dev.1"),
		"a name with no signature": otherName,
	} {
		if agent, ok := next.identify(wrong); ok {
			t.Errorf("%s was accepted as %q", what, agent)
		}
	}
}
