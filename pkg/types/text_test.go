package types

import "testing"

func TestVisible(t *testing.T) {
	const harmless = "echo 日本 é e\u0301 שלום 🙂\n\tls"
	for text, want := range map[string]string{
		harmless:                         harmless,
		"a\u202eb\u2066\u200f\u061c":     "a<U+202E>b<U+2066><U+200F><U+061C>",
		"a\u200b\u200d\ufeff\u00ad":      "a<U+200B><U+200D><U+FEFF><U+00AD>",
		"a\x1b[8m\r\b\x00\x7f\u009b":     "a<U+001B>[8m<U+000D><U+0008><U+0000><U+007F><U+009B>",
		"a\u00a0\u2028\u3164\u2800":      "a<U+00A0><U+2028><U+3164><U+2800>",
		"a\U000e0041\ufe0f\u034f\ue000b": "a<U+E0041><U+FE0F><U+034F><U+E000>b",
	} {
		if got := EscapeHidden(text); got != want || EscapeHidden(got) != got {
			t.Errorf("%+q is shown as %+q", text, got)
		}
	}
}

func TestCount(t *testing.T) {
	for n, want := range []string{"0 tasks", "1 task"} {
		if got := Count(n, "task"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
