package spool

import (
	"os"
	"slices"
	"testing"
)

// An entry is read once, whatever a full disk left before it and however much of the file a read finds.
func FuzzSpool(f *testing.F) {
	f.Add([]byte(`{"time":"2026-`), "{\"a\":\n1}", uint8(30))
	f.Add([]byte("\n{}\nnull"), "\xff\x00", uint8(0))
	file, path := newSpool(f)
	f.Fuzz(func(t *testing.T, debris []byte, payload string, cut uint8) {
		must(t, os.WriteFile(path, debris, 0o600))
		must(t, file.Append([]byte(payload)))
		all, end := file.Read(0)
		if len(all) == 0 || all[len(all)-1].Payload != string([]rune(payload)) {
			t.Fatalf("read %q", all)
		}
		data, err := os.ReadFile(path)
		must(t, err)
		must(t, os.Truncate(path, max(end-int64(cut), 0)))
		early, offset := file.Read(0)
		must(t, os.WriteFile(path, data, 0o600))
		late, offset := file.Read(offset)
		same := func(a, b Entry) bool { return a.Payload == b.Payload }
		if offset != int64(len(data)) || !slices.EqualFunc(append(early, late...), all, same) {
			t.Errorf("read %q and then %q, up to %d; want %q", early, late, offset, all)
		}
	})
}
