package redact

import "testing"

func TestSpansFindsWhatTextMasks(t *testing.T) {
	const tail = "0123456789abcdef"
	for _, start := range []string{"sk-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "xoxb-", "AIza", "AKIA",
		"Bearer ", "BASIC ", "API_KEY=", "token=", `"secret": "`, "password=", "https://me:"} {
		text := "a first line\nthen " + start + tail + "@ and more"
		spans := Spans(text)
		if len(spans) != 1 || text[:spans[0][0]]+mask+text[spans[0][1]:] != Text(text, nil) {
			t.Errorf("in %q it finds %v, while Text gives %q", text, spans, Text(text, nil))
		}
	}
}
