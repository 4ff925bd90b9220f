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

func newSpool(t testing.TB) (file File, path string) {
	dir, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dir.Close() })
	return File{Dir: dir, Name: "spool"}, filepath.Join(dir.Name(), "spool")
}

func expect(t *testing.T, file File, offset int64, want ...string) (next int64) {
	t.Helper()
	entries, next := file.Read(offset)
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
	file, path := newSpool(t)
	offset := expect(t, file, 0)
	must(t, file.Append([]byte("{\n\"a\": \"日本\"}\n")))
	must(t, file.Append(nil))
	offset = expect(t, file, offset, "{\n\"a\": \"日本\"}\n", "")
	must(t, file.Append([]byte("third")))
	expect(t, file, expect(t, file, offset, "third"))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the spool is not private: %v, %v", info, err)
	}
}

func TestAHalfWrittenEntry(t *testing.T) {
	file, path := newSpool(t)
	const half = "\n" + `{"payload":"fir`
	must(t, os.WriteFile(path, []byte(half), 0o600))
	offset := expect(t, file, 0)

	// It is read once its end has come.
	must(t, os.WriteFile(path, []byte(half+`st"}`+"\n"), 0o600))
	expect(t, file, offset, "first")

	// If that never comes, it spoils no other.
	must(t, os.WriteFile(path, []byte(half), 0o600))
	must(t, file.Append([]byte("second")))
	expect(t, file, offset, "second")
}

// Its writer was told that it failed, and has taken it back or will write it again.
func TestAnEntryCutShortAnywhereIsVoid(t *testing.T) {
	file, path := newSpool(t)
	must(t, file.Append([]byte("refused")))
	whole, err := os.ReadFile(path)
	must(t, err)
	for size := range whole {
		must(t, os.WriteFile(path, whole[:size], 0o600))
		offset := expect(t, file, 0)
		must(t, file.Append([]byte("next")))
		expect(t, file, offset, "next")
	}
}

func TestConcurrentHooksDoNotMix(t *testing.T) {
	file, _ := newSpool(t)
	var hooks sync.WaitGroup
	for i := range 20 {
		hooks.Go(func() { must(t, file.Append([]byte(strings.Repeat(fmt.Sprint(i%10), 100_000)))) })
	}
	hooks.Wait()
	entries, _ := file.Read(0)
	if len(entries) != 20 {
		t.Errorf("%d entries, want 20", len(entries))
	}
	for _, entry := range entries {
		if entry.Time.IsZero() || strings.Count(entry.Payload, entry.Payload[:1]) != 100_000 {
			t.Error("an entry is mixed with another, or has no time")
		}
	}
}

func TestDropKeepsOffsets(t *testing.T) {
	file, path := newSpool(t)
	must(t, file.Append([]byte("first")))
	offset := expect(t, file, 0, "first")
	must(t, file.Append([]byte("second")))
	must(t, file.Drop(offset))
	if data, _ := os.ReadFile(path); strings.Contains(string(data), "first") {
		t.Errorf("the spool still holds %q", data)
	}
	offset = expect(t, file, offset, "second")
	must(t, file.Drop(offset))
	must(t, file.Drop(offset))
	must(t, file.Append([]byte("third")))
	expect(t, file, expect(t, file, offset, "third"))
	expect(t, file, 0, "third")
}

func TestDropLosesNoEntryOfAHookAtWork(t *testing.T) {
	file, _ := newSpool(t)
	const hooks, each = 4, 100
	for hook := range hooks {
		go func() {
			for i := range each {
				must(t, file.Append(fmt.Appendf(nil, "%d", hook*each+i)))
			}
			must(t, file.Append([]byte("end")))
		}()
	}
	seen := map[string]int{}
	for offset := int64(0); seen["end"] < hooks; {
		var entries []Entry
		entries, offset = file.Read(offset)
		for _, entry := range entries {
			seen[entry.Payload]++
		}
		if seen["end"] == 0 { // an end that is lost would leave this loop waiting
			_ = file.Drop(offset) // it gives way to a writer
		}
	}
	for i := range hooks * each {
		if times := seen[fmt.Sprint(i)]; times != 1 {
			t.Errorf("entry %d was read %d times", i, times)
		}
	}
}

func TestASpoolFollowsItsFolder(t *testing.T) {
	file, path := newSpool(t)
	must(t, os.Rename(filepath.Dir(path), filepath.Join(t.TempDir(), "moved")))
	must(t, file.Append([]byte("after")))
	expect(t, file, 0, "after")
}
