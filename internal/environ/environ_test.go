package environ

import (
	"os"
	"slices"
	"strings"
	"testing"

	"crux/internal/redact"
)

func TestWithhold(t *testing.T) {
	before := os.Environ()
	t.Cleanup(func() {
		names, secrets = nil, nil
		clear(held)
		Set(before)
	})
	expect := func(want string) {
		t.Helper()
		if got := strings.Join(slices.Sorted(slices.Values(os.Environ())), " "); got != want {
			t.Fatalf("children get %q, want %q", got, want)
		}
	}
	const token = "plain-looking-words"
	all := []string{
		"NAMED=" + token, "COPY=" + token + "\r", "ADDRESS=https://dana:" + token + "@example.com", "SHORT=1", "CI=1",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: token " + token,
	}
	Set(all)
	Withhold("NAMED", "SHORT", "LATER")
	expect("CI=1 GIT_CONFIG_KEY_0=http.extraHeader")
	if Get("NAMED") != token || len(All()) != len(all) || len(Filter(all)) != 2 {
		t.Errorf("Get gives %q, All %q and Filter %q", Get("NAMED"), All(), Filter(all))
	}
	if got := redact.Mask("saw " + token); got != "saw [redacted]" {
		t.Errorf("masked as %q", got)
	}

	Set([]string{"LATER=another-secret", "AGAIN=another-secret", "COPY=harmless", "SIGNED=from-a-sign-in"})
	expect("COPY=harmless SIGNED=from-a-sign-in")
	if Get("NAMED") != token {
		t.Error("an environment without the token made it lose that")
	}
	WithholdSecret("from-a-sign-in")
	expect("COPY=harmless")
}
