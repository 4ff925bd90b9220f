package pane

import (
	"testing"
	"time"

	"crux/pkg/types"
)

func TestALimitDialogCountsOnlyForATurnThatHasBegun(t *testing.T) {
	for at, want := range map[phase]string{waiting: "", pasted: "", entered: "", running: "usage limit"} {
		m := &machine{record: record{Hooked: true, Turn: &turn{ID: "m1", Phase: at}}}
		m.in = sight{now: time.Minute, seen: types.Observation{State: types.StateRateLimited, WaitKeys: []string{"Enter"}}}
		if next := m.decide(); next.verb != press || m.Turn.Limit != want {
			t.Errorf("%s: %+v, with the limit %q", at, next, m.Turn.Limit)
		}
	}
}
