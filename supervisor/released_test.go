package supervisor

import (
	"testing"

	"crux/internal/testutil"
)

func TestReleasedRostersOpenWhole(t *testing.T) {
	testutil.ReadsReleased[roster](t, "roster-*.json")
}
