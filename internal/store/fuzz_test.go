package store

import (
	"path/filepath"
	"testing"
	"unicode/utf8"

	"crux/pkg/types"
)

// No search is taken for the index's query language, and a message's own text finds it.
func FuzzSearch(f *testing.F) {
	for _, seed := range []string{`"a" OR b* NEAR(`, "text:é -x ^y", "日本語 🙂 %_"} {
		f.Add(seed)
	}
	s, err := Open(filepath.Join(f.TempDir(), "crux.db"))
	must(f, err)
	f.Cleanup(func() { must(f, s.Close()) })
	var seq int64
	f.Fuzz(func(t *testing.T, text string) {
		seq++
		add(t, s, message(seq, text))
		found, err := s.Messages(types.MessageFilter{Search: text, IDs: []string{MessageID(seq)}})
		must(t, err)
		if len(found) != 1 && utf8.ValidString(text) {
			t.Errorf("%q does not find itself", text)
		}
	})
}
