package pane

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"crux/internal/testutil"
)

// An agent outlives the crux that started it, so a later one must adopt it mid-turn.
func TestReleasedJournalsOpenWhole(t *testing.T) {
	for version := 1; version <= journalVersion; version++ {
		path := fmt.Sprint("testdata/released/journal-", version)
		data, err := os.ReadFile(path)
		must(t, err)
		path = filepath.Join(t.TempDir(), journalFile)
		must(t, os.WriteFile(path, data, 0o600))
		_, r, err := openJournal(openParent(t, path))
		must(t, err)
		hasTurn := r.Turn != nil && r.Turn.ID == "m7" && r.Turn.Phase == "entered"
		if !hasTurn || !slices.Equal(r.Parts, []string{"first output", "second output"}) {
			t.Errorf("%s has the turn %+v and the parts %q", path, r.Turn, r.Parts)
		}
		var last struct{ Record json.RawMessage }
		must(t, json.Unmarshal(data[bytes.LastIndexByte(data, '\n'):], &last))
		if paths := testutil.LostFields(t, last.Record, r); paths != nil {
			t.Errorf("%s has lost %q", path, paths)
		}
	}
}
