package types

// Cause is why a person is told something.
type Cause string

// The causes of a notice.
const (
	CauseBlocked   Cause = "blocked"    // an agent waits at a dialog
	CauseHeld      Cause = "held"       // a queue is held after an interrupt or failures
	CauseLoop      Cause = "loop"       // max_hops or max_rate stopped a message
	CauseBudget    Cause = "budget"     // a budget is spent
	CauseCrashLoop Cause = "crash_loop" // an agent has exited and stays down
	CauseOverdue   Cause = "overdue"    // a turn has outlasted turn_timeout
	CauseIdle      Cause = "idle"       // the team has finished its work
	CauseTask      Cause = "task"       // a task has failed, or waits for a person
	CauseOther     Cause = "other"
)
