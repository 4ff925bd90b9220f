package store

import "time"

// QueueState is what the router remembers of an agent across restarts of the supervisor,
// above all the reasons to hold its queue.
type QueueState struct {
	Role        string `json:"Role"`
	Account     string `json:"Account,omitempty"`
	Paused      bool   `json:"Paused,omitempty"`
	Interrupted bool   `json:"Interrupted,omitempty"`
	// IsContextFull means that the agent's conversation no longer fits the model.
	IsContextFull bool `json:"TooLong,omitempty"`
	// These count the turns in a row that ended in a failure, at a usage limit, or in an outage.
	ConsecutiveFailures int `json:"Failures,omitempty"`
	ConsecutiveLimits   int `json:"Limits,omitempty"`
	ConsecutiveOutages  int `json:"Outages,omitempty"`
	// ParkedUntil is when a parked agent may work again, and ParkReason is the error that parked it.
	ParkedUntil time.Time `json:"Until,omitzero"`
	ParkReason  string    `json:"Reason,omitempty"`
	// MayBeLimited means that the agent's account hit a limit, and no turn has yet shown that the limit is over.
	MayBeLimited bool `json:"Doubtful,omitempty"`
}
