package host

import (
	"testing"

	"crux/internal/testutil"
)

// A host keeps running across an upgrade, so a later crux must understand its files.
func TestReleasedOrdersAndEntriesOpenWhole(t *testing.T) {
	testutil.ReadsReleased[Order](t, "order-*.json")
	testutil.ReadsReleased[Entry](t, "entry-*.json")
	testutil.ReadsReleased[Setup](t, "setup-*.json")
}
