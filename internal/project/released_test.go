package project

import (
	"testing"

	"crux/internal/testutil"
)

func TestReleasedIdentitiesAndLayoutsOpenWhole(t *testing.T) {
	testutil.ReadsReleased[identity](t, "project-*.json")
	testutil.ReadsReleased[Layout](t, "layout-*.json")
}
