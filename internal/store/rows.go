package store

import (
	"strconv"
	"strings"
	"time"

	"crux/pkg/types"
)

// Message is a message with what the router has to remember about it.
type Message struct {
	types.Message
	Routing
	// Seq is the order of arrival.
	Seq int64
	// Key is the sender's idempotency key.
	Key string
	// replyRest counts the bytes of the reply that have not been read.
	replyRest int
}

// Routing is the part of a message that only the router reads.
type Routing struct {
	// Queue is the agent or the role that the message waits for.
	Queue   Queue `json:"Queue"`
	Attempt int   `json:"Attempt,omitempty"`
	// Node is where that attempt was handed to, and so where its journal is.
	Node string `json:"Node,omitempty"`
	// Recalled says that the attempt was taken back, and that its node has yet to say how
	// it ended. Role is then the one that its agent had, which may have left the team.
	Recalled bool   `json:"Recalled,omitempty"`
	Role     string `json:"Role,omitempty"`
	// Limited and Unreachable count the attempts that ended so, and Previous is
	// the agent that made the last of them.
	Limited     int    `json:"Limited,omitempty"`
	Unreachable int    `json:"Unreachable,omitempty"`
	Previous    string `json:"Previous,omitempty"`
	// Now puts the message ahead of all others. Corrects is the message whose turn
	// it interrupted; that one is then Corrected, and ends as this one does.
	Now       bool   `json:"Now,omitempty"`
	Corrects  string `json:"Corrects,omitempty"`
	Corrected bool   `json:"Corrected,omitempty"`
	// Asks says that an agent sent the message and wants its reply. That is Owed
	// from the message's end until a wait collects it or the message Carrier brings it.
	Asks    bool   `json:"Asks,omitempty"`
	Owed    bool   `json:"Owed,omitempty"`
	Carrier string `json:"Carrier,omitempty"`
}

// Queue names an agent's own queue or a role's.
type Queue struct {
	Name string `json:"Name"`
	Role bool   `json:"Role,omitempty"`
}

// ID returns the id of the message with a given place in the order of arrival.
func ID(seq int64) string { return "m" + strconv.FormatInt(seq, 10) }

func seqOf(id string) int64 {
	seq, _ := strconv.ParseInt(strings.TrimPrefix(id, "m"), 10, 64)
	return seq
}

// Standing is what holds an agent's queue, across restarts of the supervisor.
type Standing struct {
	Role        string `json:"Role"`
	Account     string `json:"Account,omitempty"`
	Paused      bool   `json:"Paused,omitempty"`
	Interrupted bool   `json:"Interrupted,omitempty"`
	// TooLong says that its conversation no longer fits the model.
	TooLong bool `json:"TooLong,omitempty"`
	// Failures, Limits and Outages count the turns in a row that ended so.
	Failures int `json:"Failures,omitempty"`
	Limits   int `json:"Limits,omitempty"`
	Outages  int `json:"Outages,omitempty"`
	// Until is when a parked agent may work again, and Reason what it met.
	Until  time.Time `json:"Until,omitzero"`
	Reason string    `json:"Reason,omitempty"`
	// Doubtful says that no turn has shown yet that its account's limit is over.
	Doubtful bool `json:"Doubtful,omitempty"`
}
