package types

import (
	"cmp"
	"slices"
)

// MaxMessageSize is the size of the largest message, in bytes.
const MaxMessageSize = 1 << 20

// SendRequest asks to send a message.
type SendRequest struct {
	From     string      `json:"-"`
	To       string      `json:"to"`
	Text     string      `json:"text"`
	Type     MessageType `json:"type,omitempty"`
	Priority Priority    `json:"priority,omitempty"`
	Key      string      `json:"key,omitempty"`
	Raw      bool        `json:"raw,omitempty"`
	// Now interrupts the agent's running turn and corrects it.
	Now bool `json:"now,omitempty"`
}

// Check fills in a request's defaults, and validates everything that does not depend on the team.
func (r *SendRequest) Check() error {
	r.Type = cmp.Or(r.Type, TypeTask)
	r.Priority = cmp.Or(r.Priority, PriorityNormal)
	switch {
	case len(r.Text) > MaxMessageSize:
		return Invalidf("the message is over the limit of 1 MiB; put the text in a file and send its path")
	case IsBlank(r.Text):
		return Invalidf("the message is empty")
	case !slices.Contains(Priorities, r.Priority):
		return Invalidf("%q is not a priority; use one of %v", r.Priority, Priorities)
	case !slices.Contains(messageTypes, r.Type):
		return Invalidf("%q is not a type of message; use one of %v", r.Type, messageTypes)
	}
	return nil
}

var messageTypes = []MessageType{TypeTask, TypeStatus, TypeDecision, TypeError, TypeAck}

// MessageFilter selects messages. Its zero value selects all.
type MessageFilter struct {
	// Search holds words that must all occur in the text or the reply.
	Search string `json:"Search"`
	Agent  string `json:"Agent"`
	// Thread is the id of any message in the wanted thread.
	Thread string `json:"Thread"`
	Status string `json:"Status"`
	Type   string `json:"Type"`
	// Last keeps only that many of the newest messages. Before keeps only those older than the message with that id.
	Last   int    `json:"Last"`
	Before string `json:"Before"`
	// IDs, if not empty, keeps only these messages.
	IDs []string `json:"IDs"`
	// TruncateAt shortens each text and reply to that many characters, and marks the cut with "…".
	TruncateAt int `json:"Clip"`
}

// Plan is a list of tasks to add, all or none. With a Key, the request is safe to repeat.
type Plan struct {
	Tasks []PlannedTask `json:"tasks"`
	Key   string        `json:"key,omitempty"`
	// OmitResult spares a long plan the answer that lists its tasks.
	OmitResult bool `json:"omit_result,omitempty"`
	// Run is set by `crux run`, and replaces the options that the tasks had. IsAgain is its flag --again.
	Run     *RunOptions `json:"run,omitempty"`
	IsAgain bool        `json:"again,omitempty"`
	// Thread is the thread in which the sender's turn runs, if an agent sends the plan. The supervisor fills it in.
	Thread string `json:"-"`
}

// PlannedTask is one task of a Plan. Without an ID, it gets one such as t3. If a task with its ID exists,
// no new one is added: that task is retried if it failed or was cancelled, and is otherwise left as it is.
type PlannedTask struct {
	ID    string   `json:"id,omitempty"`
	Text  string   `json:"text"`
	To    string   `json:"to"`
	After []string `json:"after,omitempty"`
	// These are as in Task. Title defaults to the text's first line, and Base to the team's.
	Title    string   `json:"title,omitempty"`
	Priority int      `json:"priority,omitempty"`
	Base     string   `json:"base,omitempty"`
	Check    string   `json:"check,omitempty"`
	Files    []string `json:"files,omitempty"`
	Issue    int      `json:"issue,omitempty"`
	Place    *Place   `json:"place,omitempty"`
}

// TaskReport is an agent's report on a task. Status is "done" or "needs_input" from the task's agent,
// and "pass" or "changes" from its reviewer. Note is a summary, the question, or what to change.
type TaskReport struct {
	Status string `json:"word"`
	Note   string `json:"note,omitempty"`
	// CommitMessage is for the task's commit on the base.
	CommitMessage string `json:"commit_message,omitempty"`
	// PRDescription is for the body of its pull request, under `merge: pr`.
	PRDescription string `json:"pr_description,omitempty"`
}
