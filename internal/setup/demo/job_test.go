package demo

import (
	"errors"
	"strings"
	"testing"
)

// The demo's last line rests on this check, so it has to be able to fail.
func TestOnlyTheCorrectedTotalsPassTheCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	want, err := writeOrders(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, turn := range []struct {
		agent, message, reply string
		err                   error
		right                 bool
	}{
		{agent: "engineer", message: "Task:", reply: "rate limit"},
		{agent: "engineer", message: "Task:", reply: "Wrote"},
		{agent: "reviewer", err: errCrash},
		{agent: "reviewer", reply: "Fix:"},
		{agent: "engineer", message: "Leave out refunds.", reply: "Rewrote", right: true},
		{agent: "reviewer", reply: "Approved:", right: true},
	} {
		reply, err := scripts[turn.agent](turn.message)
		if !errors.Is(err, turn.err) || !strings.HasPrefix(reply, turn.reply) {
			t.Fatalf("%+v: got %q, %v", turn, reply, err)
		}
		if _, err := checkTotals(".", want); (err == nil) != turn.right {
			t.Errorf("%+v: the check gave %v", turn, err)
		}
	}
}
