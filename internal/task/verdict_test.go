package task

import "testing"

func TestVerdictOf(t *testing.T) {
	for want, replies := range map[string][]string{
		wordPass:    {"pass", "Fine.\n\n**Verdict:** PASS.", "Pass: it is right\nand tidy", "`pass`"},
		wordChanges: {"changes", "changes please add a test", "Changes requested: a test", "pass\nchanges"},
		"":          {"", "Pass the flag on.", "Changes look good", "passed?", "See:\npass\nwhich is no body.", "It does not pass"},
	} {
		for _, reply := range replies {
			if got := verdictOf(reply); got != want {
				t.Errorf("%q is %q, want %q", reply, got, want)
			}
		}
	}
}
