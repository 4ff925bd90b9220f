package plugins

import (
	"testing"
	"time"

	"crux/pkg/types"
)

func TestDetector(t *testing.T) {
	type found struct {
		ready, busy, failed, limited bool
		message                      string
		wait                         time.Duration
	}
	for _, c := range []struct {
		seen types.Observation
		want found
	}{
		{types.Observation{State: types.StateReady, Idle: true}, found{ready: true}},
		{types.Observation{State: types.StateReady, Idle: true, Draft: true}, found{}},
		{types.Observation{State: types.StateBusy, Detail: "working"}, found{busy: true}},
		{types.Observation{State: types.StateBlocked}, found{}},
		{types.Observation{State: types.StateUnknown}, found{}},
		{types.Observation{State: types.StateError, Idle: true, Detail: "oops"}, found{ready: true, failed: true, message: "oops"}},
		{types.Observation{State: types.StateRateLimited, Detail: "slow down"}, found{limited: true}},
		{types.Observation{State: types.StateRateLimited, Detail: "try again in 5 minutes"}, found{limited: true, wait: 5 * time.Minute}},
	} {
		detector := Detector(func(screen types.Screen) types.Observation {
			if screen.Text() != "pane" {
				t.Errorf("the reader got %q", screen.Text())
			}
			return c.seen
		})
		const content = "\x1b[1mpane\n"
		got := found{ready: detector.DetectReady(content), busy: detector.DetectBusy(content)}
		got.message, got.failed = detector.DetectError(content)
		got.wait, got.limited = detector.DetectRateLimit(content)
		if got != c.want {
			t.Errorf("%+v = %+v, want %+v", c.seen, got, c.want)
		}
	}
}
