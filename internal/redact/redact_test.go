package redact

import "testing"

func TestText(t *testing.T) {
	environ := []string{"SHOP_API_KEY=plain-words-only", "EDITOR=plain-editor", "USE_TOKEN=1"}
	for text, want := range map[string]string{
		"bad key plain-words-only given":             "bad key [redacted] given",
		"plain-editor exited with 1":                 "plain-editor exited with 1",
		"invalid x-api-key sk-ant-0123456789abcdef":  "invalid x-api-key [redacted]",
		"Authorization: Bearer abcdefgh.ijklmnopqrs": "Authorization: Bearer [redacted]",
		"GET /v1?token=abcdef123&page=2":             "GET /v1?token=[redacted]&page=2",
		`{"password": "hunter22"}`:                   `{"password": "[redacted]"}`,
		"postgres://app:hunter22@db/shop":            "postgres://app:[redacted]@db/shop",
		"API_KEY=$(./setup.sh|sh) npm test":          "API_KEY=$(./setup.sh|sh) npm test",
		"unexpected token: identifier":               "unexpected token: identifier",
	} {
		if got := Text(text, environ); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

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
