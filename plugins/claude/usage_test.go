package claude

import (
	"fmt"
	"maps"
	"testing"

	"crux/pkg/types"
)

func usageLine(id, model string, output int) string {
	return fmt.Sprintf(`{"type": "assistant", "message": {"id": %q, "model": %q, "usage": `+
		`{"input_tokens": 1, "output_tokens": %d, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 1000}}}`, id, model, output)
}

func TestUsageCountsEachMessageOnce(t *testing.T) {
	lines := []string{
		usageLine("1", "big", 5), usageLine("1", "big", 10), usageLine("2", "big", 20),
		`{"isSidechain": true, ` + usageLine("3", "small", 30)[1:],
		`{"type": "assistant", "message": {"id": "4", "model": "<synthetic>", "usage": {"input_tokens": 0}}}`,
		usageLine("5", "big", 40)[:90],
	}
	want := map[string]types.Tokens{
		"big":   {Input: 2, Output: 30, CacheRead: 200, CacheWrite: 2000},
		"small": {Input: 1, Output: 30, CacheRead: 100, CacheWrite: 1000},
	}
	if got, ok := New().Usage("old", withTranscript(t, lines...)); !ok || !maps.Equal(got.Models, want) || got.Context != 1121 {
		t.Errorf("usage %+v, %v", got, ok)
	}
	lines = append(lines, `{"type": "system", "subtype": "compact_boundary", "compactMetadata": {"postTokens": 7}}`)
	if got, _ := New().Usage("old", withTranscript(t, lines...)); !maps.Equal(got.Models, want) || got.Context != 7 {
		t.Errorf("after compaction, usage %+v", got)
	}
	if got, ok := New().Usage("gone", withTranscript(t)); ok {
		t.Errorf("with no transcript, usage %+v", got)
	}
}

func TestWindow(t *testing.T) {
	for model, want := range map[string]int64{
		"claude-haiku-4-5-20251001": 200_000, "claude-sonnet-4-20250514": 200_000, "claude-opus-4-6": 200_000,
		"claude-opus-4-7": 1_000_000, "claude-opus-5-5": 1_000_000,
		"claude-opus-9": 0, "some-model": 0,
	} {
		if got, _ := New().Usage("old", withTranscript(t, usageLine("1", model, 1))); got.Window != want {
			t.Errorf("%s: window %d; want %d", model, got.Window, want)
		}
	}
}
