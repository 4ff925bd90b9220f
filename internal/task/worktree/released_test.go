package worktree

import (
	"testing"

	"crux/internal/testutil"
)

func TestReleasedNotesOpenWhole(t *testing.T) {
	testutil.ReadsReleased[notes](t, "notes-*.json")
}
