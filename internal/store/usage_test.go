package store

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"crux/pkg/types"
)

func TestUsageIsRecordedOnce(t *testing.T) {
	s, err := Open(filepath.Join(t.TempDir(), "crux.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for i, reading := range []struct {
		thread, session string
		output          int64
	}{{"m1", "s1", 10}, {"m1", "s1", 10}, {"m2", "s1", 25}, {"m2", "s1", 0}, {"m2", "s2", 5}} {
		if _, err := s.RecordUsage(UsageEntry{Agent: "a", Thread: reading.thread}, reading.session, map[string]types.Tokens{"x": {Output: reading.output}}, time.Unix(int64(i), 0)); err != nil {
			t.Fatal(err)
		}
	}
	use := func(thread string, output int64) UsageEntry {
		return UsageEntry{Agent: "a", Thread: thread, Model: "x", Tokens: types.Tokens{Output: output}}
	}
	for since, want := range map[int64][]UsageEntry{0: {use("m1", 10), use("m2", 20)}, 4: {use("m2", 5)}} {
		if got, err := s.Usage(time.Unix(since, 0)); err != nil || !slices.Equal(got, want) {
			t.Errorf("since %d: got %+v, %v", since, got, err)
		}
	}
}
