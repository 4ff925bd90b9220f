package rules

import (
	"fmt"
	"testing"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

func TestAnAgentGoesOnAfterDenialsWhileItGetsFurther(t *testing.T) {
	same := func(int) string { return "same" }
	another := func(n int) string { return fmt.Sprint("number ", n) }
	for _, test := range []struct {
		name string
		// request and call give the subjects in the nth turn.
		request, call func(n int) string
		callFails     bool
		wantDenials   int
	}{
		{name: "the same request", request: same, wantDenials: 4},
		{name: "two requests in turn", request: func(n int) string { return another(n % 2) }, wantDenials: 5},
		{name: "the same call in between", request: same, call: func(int) string { return "ls" }, wantDenials: 5},
		{name: "calls that fail", request: same, call: another, callFails: true, wantDenials: 4},
		{name: "a new request every third time", request: func(n int) string { return another(n / 3) }, wantDenials: maxDenials + 1},
		{name: "new calls", request: same, call: another, wantDenials: maxDenials + 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := &scene{T: t}
			s.do("agent", []string{"fullscreen"})
			s.do("send", []string{"m1", "1", "hi"})
			denials := 0
			for ; s.m.Turn != nil && denials <= 2*maxDenials; denials++ {
				s.m.markTaken()
				if test.call != nil {
					s.full.handleToolEnd(plugins.ToolCall{Name: "Bash", Subject: test.call(denials), Failed: test.callFails})
				}
				s.do("look", []string{string(types.StateBlocked), "Run " + test.request(denials)})
				s.do("list", nil)
				s.do("deny", nil)
				s.do("after", []string{"1s"})
				s.do("look", []string{string(types.StateReady), "Interrupted\n> "})
				s.do("screen", []string{""})
				s.do("crash", []string{"0s"}) // the counts are in the journal
			}
			if denials != test.wantDenials || s.m.FinalReport.Result != runner.Failed {
				t.Errorf("after %d denials, want %d: %+v", denials, test.wantDenials, s.m.FinalReport)
			}
		})
	}
}
