package rules

import "testing"

func TestACallerWhoGivesUpCancelsOnlyItsOwnAnswer(t *testing.T) {
	var a Agent
	a.Dialog.ID = "a1"
	first, second := make(chan error, 1), make(chan error, 1)
	a.RequestAnswer("a1", true, first)
	a.RequestAnswer("a1", false, second)
	a.CancelAnswer(second)
	if a.pending == nil || !a.pending.approve {
		t.Fatalf("the first answer is lost: %+v", a.pending)
	}
	a.CancelAnswer(first)
	if a.pending != nil {
		t.Errorf("a cancelled answer is still pending: %+v", a.pending)
	}
}
