//go:build e2e

package task

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"crux/internal/store"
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
	checkOptions := func(task types.PlannedTask) error {
		task.Text = "x"
		return ValidatePlan([]types.PlannedTask{task}, []types.AgentConfig{{Worktree: true}}, nil)
	}
	limittest.Edge(t, "Check of a task", "over 16 KiB", func(n int) error {
		return checkOptions(types.PlannedTask{Check: strings.Repeat("x", n)})
	})
	limittest.Edge(t, "All file patterns of a task", "over 32 KiB", func(n int) error {
		return checkOptions(types.PlannedTask{Files: []string{strings.Repeat("x", n)}})
	})
	limittest.Edge(t, "Paths kept for `out_of_scope`", "cut", func(n int) error {
		var task store.Task
		recordOutOfScope(&task, make([]string, n))
		if len(task.OutOfScope) < n {
			return errors.New("cut")
		}
		return nil
	})
	limittest.Edge(t, "Id of a task", "one short word", func(n int) error { return check(strings.Repeat("a", n), "x") })
	limittest.Edge(t, "Parts of a split task, with their parts", "would have over 50 parts", func(n int) error {
		s := newSession(t)
		s.do("team a:dev & add big")
		var ids []string
		for i := range n {
			ids = append(ids, fmt.Sprint("p", i))
		}
		return refusal(s.do("splits a " + strings.Join(ids, " ")))
	})
	limittest.Edge(t, "Splits in a row", "which is the limit", func(n int) (err error) {
		s := newSession(t)
		s.do("team a:dev & add p0")
		for i := range n {
			err = refusal(s.do(fmt.Sprint("splits a p", i+1)))
			s.do("answers a")
			s.do(fmt.Sprint("unchanged p", i))
		}
		return err
	})
}

// refusal returns what a transcript's step has printed, as an error.
func refusal(out []string) error {
	if len(out) == 0 {
		return nil
	}
	return errors.New(out[0])
}
