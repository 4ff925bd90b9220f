package pane

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"crux/internal/runner/rules"
)

// Whatever a journal holds, a record saved to it is read back, and one cut short leaves the one before.
func FuzzJournal(f *testing.F) {
	f.Add([]byte(`{"Version":1,"Record":{"Tag":"old"},"Keep":1,"Parts":["a","b"]}`), "part", uint8(3))
	f.Add([]byte("\n{\"Version\":1,\"Rec"), "\n\xff", uint8(0))
	f.Add([]byte(`{"Version":1,"Record":{},"Keep":-1}`), "", uint8(9))
	path := filepath.Join(f.TempDir(), "journal")
	dir := openParent(f, path)
	f.Fuzz(func(t *testing.T, debris []byte, part string, cut uint8) {
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		expect := func(want *rules.Record) {
			_, got, err := openJournal(dir)
			check(err)
			if got.Tag != want.Tag || !slices.Equal(got.Parts, want.Parts) {
				t.Errorf("read %q with %q; want %q with %q", got.Tag, got.Parts, want.Tag, want.Parts)
			}
		}
		check(os.WriteFile(path, debris, 0o600))
		j, _, err := openJournal(dir)
		if err != nil {
			return
		}
		part = string([]rune(part))
		first := recordOf("first", "a", part)
		second := recordOf("second", "a", "b", part)
		check(j.save(first, false))
		before := j.size
		check(j.save(second, false))
		expect(second)
		info, err := os.Stat(path)
		check(err)
		check(os.Truncate(path, info.Size()-1-int64(int(cut)%(j.size-before))))
		expect(first)
	})
}
