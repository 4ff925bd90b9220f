package format

import (
	"testing"
	"time"

	"crux/pkg/types"
)

func TestTexts(t *testing.T) {
	wait := &types.WaitsFor{Text: "a draft", Advice: "send it", Person: true}
	for _, test := range []struct{ got, want string }{
		{OneLine(" two\n\tlines\a ", 20), "two lines"},
		{OneLine("日本語の文", 6), "日本…"},
		{Amount(0), "-"},
		{Amount(999), "999"},
		{Amount(12_900), "12k"},
		{Amount(1_240_000), "1.2M"},
		{Age(time.Now().Add(time.Hour)), "0s"},
		{Age(time.Now().Add(-47 * time.Hour)), "47h"},
		{Age(time.Now().Add(-49 * time.Hour)), "2d"},
		{ContextUse(0, 1000), "-"},
		{ContextUse(1001, 0), "2k"},
		{ContextUse(1, 1000), "1%"},
		{TaskStatus(types.Task{Status: types.TaskWaiting}), "waiting"},
		{TaskStatus(types.Task{Status: types.TaskWaiting, Stranded: true}), "stranded"},
		{TaskDetail(types.Task{Detail: "own"}), "own"},
		{TaskDetail(types.Task{Detail: "own", NeedsPerson: true, WaitsFor: wait}), "own"},
		{TaskDetail(types.Task{Detail: "own", WaitsFor: wait}), "a draft; send it"},
		{AgentDetail("", nil), ""},
		{AgentDetail("own", wait), "own"},
		{AgentDetail("", wait), "a draft; send it"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}
