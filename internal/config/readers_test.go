package config

import (
	"strings"
	"testing"
	"time"
)

func TestAges(t *testing.T) {
	const day = 24 * time.Hour
	equal(t, load(t, "").Keep, Keep{90 * day, 30 * day, 30 * day})
	for text, want := range map[string]time.Duration{"1h": time.Hour, "7 D": 7 * day, "forever": Forever, "999999999d": Forever} {
		equal(t, load(t, "keep: {messages: "+text+"}").Keep.Messages, want)
	}
	for _, text := range []string{"0", "0d", "0.99h", "-1d", "30", "6m", "600m", "1dd", "d", "NaNd", "never", "''"} {
		if _, err := Load(newProject(t, "keep: {events: "+text+"}"), adapters); err == nil || !strings.Contains(err.Error(), "such as 12h or 90d, or forever") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
