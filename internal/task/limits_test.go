//go:build e2e

package task

import (
	"strings"
	"testing"

	"crux/internal/testutil/limittest"
	"crux/pkg/types"
)

func TestLimits(t *testing.T) {
	if !limittest.RunCapped(t, 128) {
		return
	}
	check := func(id, text string) error {
		return ValidatePlan([]types.PlannedTask{{ID: id, Text: text, To: "a"}}, []types.AgentConfig{{Name: "a", Worktree: true}}, nil)
	}
	limittest.Edge(t, "Text of a task", "over the limit of 512 KiB", func(n int) error { return check("a", strings.Repeat("x", n)) })
	limittest.Edge(t, "Id of a task", "one short word", func(n int) error { return check(strings.Repeat("a", n), "x") })
}
