package spool

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func expect(t *testing.T, path string, offset int64, want ...string) (next int64) {
	t.Helper()
	entries, next := Read(path, offset)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Payload)
	}
	if !slices.Equal(got, want) {
		t.Errorf("from %d: %q, want %q", offset, got, want)
	}
	return next
}

func TestEachEntryIsReadOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spool")
	offset := expect(t, path, 0)
	must(t, Append(path, []byte("{\n\"a\": \"日本\"}\n")))
	must(t, Append(path, nil))
	offset = expect(t, path, offset, "{\n\"a\": \"日本\"}\n", "")
	must(t, Append(path, []byte("third")))
	expect(t, path, expect(t, path, offset, "third"))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the spool is not private: %v, %v", info, err)
	}
}

func TestAHalfWrittenEntry(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spool")
	const half = "\n" + `{"payload":"fir`
	must(t, os.WriteFile(path, []byte(half), 0o600))
	offset := expect(t, path, 0)

	// It is read once its end has come.
	must(t, os.WriteFile(path, []byte(half+`st"}`+"\n"), 0o600))
	expect(t, path, offset, "first")

	// If that never comes, it spoils no other.
	must(t, os.WriteFile(path, []byte(half), 0o600))
	must(t, Append(path, []byte("second")))
	expect(t, path, offset, "second")
}

// Its writer was told that it failed, and has taken it back or will write it again.
func TestAnEntryCutShortAnywhereIsVoid(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spool")
	must(t, Append(path, []byte("refused")))
	whole, err := os.ReadFile(path)
	must(t, err)
	for size := range whole {
		must(t, os.WriteFile(path, whole[:size], 0o600))
		offset := expect(t, path, 0)
		must(t, Append(path, []byte("next")))
		expect(t, path, offset, "next")
	}
}

func TestConcurrentHooksDoNotMix(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spool")
	var hooks sync.WaitGroup
	for i := range 20 {
		hooks.Go(func() { must(t, Append(path, []byte(strings.Repeat(fmt.Sprint(i%10), 100_000)))) })
	}
	hooks.Wait()
	entries, _ := Read(path, 0)
	if len(entries) != 20 {
		t.Errorf("%d entries, want 20", len(entries))
	}
	for _, entry := range entries {
		if entry.Time.IsZero() || strings.Count(entry.Payload, entry.Payload[:1]) != 100_000 {
			t.Error("an entry is mixed with another, or has no time")
		}
	}
}
