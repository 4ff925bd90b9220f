package node

import (
	"testing"

	"crux/internal/testutil"
)

func TestReleasedMembershipsOpenWhole(t *testing.T) {
	testutil.ReadsReleased[Membership](t, "membership-*.json")
}
