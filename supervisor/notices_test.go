package supervisor

import (
	"testing"
	"time"

	"crux/pkg/types"
)

func TestTheIdleNoticeComesOnceAfterWorkAndAPause(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		tm.emit("a", ready)
		time.Sleep(time.Minute)
		tm.wantNotices(types.CauseIdle, 0) // it has not worked yet

		tm.send("a")
		tm.answer("a", "m1")
		time.Sleep(idleDelay - time.Millisecond)
		tm.send("a") // a script's next message
		time.Sleep(time.Minute)
		tm.answer("a", "m2")
		time.Sleep(idleDelay - time.Millisecond)
		tm.wantNotices(types.CauseIdle, 0)

		time.Sleep(time.Millisecond)
		tm.wantNotices(types.CauseIdle, 1)
		time.Sleep(time.Minute)
		tm.wantNotices(types.CauseIdle, 1)
	})
}
