package browser

import (
	"strings"
	"testing"
)

func TestARequestHoldsAPromptAlsoWithMarkupBetweenItsLines(t *testing.T) {
	start := strings.Repeat("Here is some more of a brief. ", 20)
	prompt := newWording(start + "\nFirst do this.\nThen report.")
	for body, want := range map[string]Share{
		`[{"text":"` + start + `"},{"text":"First do this."},{"text":"Then report."}]`: Whole,
		`[{"text":"` + start + `"},{"text":"First do this."}]`:                         Start,
	} {
		if got := prompt.shareIn(body); got != want {
			t.Errorf("a request that ends in %s holds %q, want %q", last(body, 50), got, want)
		}
	}
}
