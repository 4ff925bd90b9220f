package connector

import (
	"context"
	"errors"
	"testing"

	"crux/internal/catalog"
)

func TestOnlyTheCallersDeadlineIsReportedAsOne(t *testing.T) {
	script := catalog.Script{Path: "try.lua", Source: "while true do end"}
	ours, cancel := limit(t.Context(), 0)
	defer cancel()
	if _, err := Identify(ours, script); err == nil || err.Error() != "try.lua: timed out after 0s" || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("our limit gave %v", err)
	}
	theirs, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if _, err := Identify(theirs, script); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the caller's deadline gave %v", err)
	}
}
