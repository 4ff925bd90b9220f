package host

import (
	"testing"

	"crux/internal/testutil"
)

// A host outlives the crux that started it, so a later one must understand it.
func TestReleasedOrdersAndEntriesOpenWhole(t *testing.T) {
	testutil.ReadsReleased[Order](t, "order-*.json")
	testutil.ReadsReleased[Entry](t, "entry-*.json")
	testutil.ReadsReleased[Setup](t, "setup-*.json")
}
