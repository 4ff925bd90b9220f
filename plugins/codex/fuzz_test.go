package codex

import (
	"slices"
	"testing"
	"unicode/utf8"
)

// A setting comes back out of the args as it went in, whatever args follow.
func FuzzSettings(f *testing.F) {
	f.Add("say \"hi\"\n'''", "--config=hooks.Stop=[1]")
	f.Add("", "-c")
	f.Fuzz(func(t *testing.T, text, arg string) {
		if !utf8.ValidString(text) {
			return
		}
		_, _ = cutSettings([]string{arg, "-c", arg}, "hooks")
		given, rest := cutSettings(append(settingFlag("instructions", text), "--", arg), "instructions")
		if given["instructions"] != text || !slices.Equal(rest, []string{"--", arg}) {
			t.Errorf("got %q, with %q left", given, rest)
		}
	})
}
