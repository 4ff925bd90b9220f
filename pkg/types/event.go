package types

import "time"

// Event is one entry of the event log.
type Event struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	// Kind is one of the Event constants.
	Kind   string      `json:"kind"`
	Agent  string      `json:"agent,omitempty"`
	State  State       `json:"state,omitempty"`
	ID     string      `json:"id,omitempty"`
	Status Status      `json:"status,omitempty"`
	Detail string      `json:"detail,omitempty"`
	Cause  NoticeCause `json:"cause,omitempty"`
	// Answer is "approved" or "denied", and By is "user" or "deny_after".
	Answer string `json:"answer,omitempty"`
	By     string `json:"by,omitempty"`
	// Tool is a tool's name, and Call the agent's id for one use of it.
	Tool string `json:"tool,omitempty"`
	Call string `json:"call,omitempty"`
	// Remedy is what crux did by itself, in an event of that kind.
	Remedy Remedy `json:"remedy,omitempty"`
	// Message is the one in whose turn an approval was answered. Task is set on an approval or a tool call in
	// that task's worktree, if the turn is no task's own.
	Message string `json:"message,omitempty"`
	Task    string `json:"task,omitempty"`
	// Change is a task's work, in an event of that kind.
	Change *DiffStat `json:"change,omitempty"`
	// Was is the text that a task had before Detail, in an event of the kind text.
	Was string `json:"was,omitempty"`
}

// The kinds of event.
const (
	EventState    = "state"
	EventMessage  = "message"
	EventNotice   = "notice"
	EventApproval = "approval"
	// In a task's event, ID is the task's id and Status is a TaskStatus.
	EventTask = "task"
	// In a tool's event, ID is the id of the turn's message and Status is a runner.ToolStep.
	EventTool = "tool"
	// In a remedy's event, ID is the task's id, if it is about one.
	EventRemedy = "remedy"
	// In these, ID is a task's id. A review's Answer is "pass", "changes", or "" for no verdict.
	EventChange = "change"
	EventReview = "review"
	EventText   = "text"
)

// Remedy is something that crux does by itself when work would otherwise stop.
type Remedy string

// The remedies.
const (
	RemedySupervisor   Remedy = "supervisor_restart" // the supervisor came back after a crash
	RemedyNode         Remedy = "node_restart"       // a node in the background did
	RemedyContinue     Remedy = "continue"           // a task's turn was cut off, and its agent was told to go on
	RemedyConversation Remedy = "new_conversation"   // a task's conversation was too long, and was replaced
	RemedyInterrupt    Remedy = "interrupt"          // a stalled turn was interrupted
	RemedyRestart      Remedy = "agent_restart"      // a stalled agent was restarted
	RemedyHandOver     Remedy = "hand_over"          // a task went to another agent
	RemedyGateRetry    Remedy = "gate_retry"         // a gate that had failed was run again
	RemedyFeedback     Remedy = "pr_feedback"        // failed CI, a conflict or a review went back to a pull request's agent
	RemedyRedBase      Remedy = "red_base"           // a task waited for a base that failed the gates
)

// NoticeCause is why a person is told something.
type NoticeCause string

// The causes of a notice.
const (
	CauseBlocked   NoticeCause = "blocked"    // an agent waits at a dialog
	CauseHeld      NoticeCause = "held"       // a queue is held after an interrupt or failures
	CauseLoop      NoticeCause = "loop"       // max_hops or max_rate stopped a message
	CauseBudget    NoticeCause = "budget"     // a budget is spent
	CauseCrashLoop NoticeCause = "crash_loop" // an agent or the supervisor has exited and is not restarted
	CauseOverdue   NoticeCause = "overdue"    // a turn has outlasted turn_timeout
	CauseIdle      NoticeCause = "idle"       // the team has finished its work
	CauseTask      NoticeCause = "task"       // a task has failed, or waits for a person
	CauseOther     NoticeCause = "other"
)
