package browser

import (
	"strings"
	"testing"
)

func TestARequestHoldsAPromptAlsoWithMarkupBetweenItsLines(t *testing.T) {
	start := strings.Repeat("Here is some more of a brief. ", 20)
	prompt := newTextMatcher(start + "\nFirst do this.\nThen report.")
	for body, want := range map[string]Match{
		`[{"text":"` + start + `"},{"text":"First do this."},{"text":"Then report."}]`: MatchWhole,
		`[{"text":"` + start + `"},{"text":"First do this."}]`:                         MatchStart,
	} {
		if got := prompt.match(body); got != want {
			t.Errorf("a request that ends in %s holds %q, want %q", lastBytes(body, 50), got, want)
		}
	}
}
