package host

import (
	"errors"
	"testing"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

func TestClassifyError(t *testing.T) {
	for want, messages := range map[types.Ending][]string{
		types.EndLimited: {
			"a.lua:3: rate limit, retry in 5s", "a.lua:3: 429 slow down", `API Error: 429 {"type":"error"}`, "last status: 429",
			"You've hit your limit · resets 3pm", "You've hit your usage limit.", "RESOURCE_EXHAUSTED", `{"code": 429}`,
			"You have exhausted your daily quota on this model.", "rate_limit_error", "a.lua:3: the page says: rate limit",
		},
		types.EndUnreachable: {"API Error: 529 Overloaded", "unexpected status 503", "connect ECONNREFUSED 127.0.0.1:1", "TypeError: fetch failed"},
		types.EndFailed: {
			"a.lua:429: attempt to index a nil value", "a.lua:500: boom", "/x/rate-limit.lua:2: boom", "read 429 files and gave up",
			"API Error: 400 bad request", "the output reached its limit of 64 MiB", "disk quota", "exit status 1",
		},
	} {
		for _, message := range messages {
			if got := classifyError(errors.New(message)); got != want {
				t.Errorf("%q is %s, want %s", message, got, want)
			}
			if got := classifyError(session.NoRetryError(message)); got != types.EndFailed {
				t.Errorf("the fault %q is %s", message, got)
			}
		}
	}
}
