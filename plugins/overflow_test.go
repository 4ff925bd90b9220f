package plugins

import "testing"

func TestTooLong(t *testing.T) {
	for text, want := range map[string]bool{
		"Prompt is too long · compacted as far as it can go":                                       true,
		"Context limit reached · /compact or /clear to continue":                                   true,
		"Codex ran out of room in the model's\n  context window. Start a new thread":               true,
		"The input token count (1204811) exceeds the maximum number of tokens allowed (1048576).":  true,
		"Sending this message (12 tokens) might exceed the context window limit (-3 tokens left).": true,
		"Session too large to compact - context exceeds model limit even after stripping media":    true,
		"Your input exceeds the context window of this model.":                                     true,
		"This model's maximum context length is 8192 tokens.":                                      true,
		"context deadline exceeded": false,
		"Argument list too long":    false,
		"API Error: Claude's response exceeded the 32000 output token maximum.": false,
	} {
		if got := IsContextOverflow(text); got != want {
			t.Errorf("%q: %t", text, got)
		}
	}
}
