package store

import "time"

// QueueState is what the router remembers of an agent across restarts of the supervisor,
// above all the reasons to hold its queue.
type Standing struct {
	Role        string `json:"Role"`
	Account     string `json:"Account,omitempty"`
	Paused      bool   `json:"Paused,omitempty"`
	Interrupted bool   `json:"Interrupted,omitempty"`
	// IsContextFull means that the agent's conversation no longer fits the model.
	TooLong bool `json:"TooLong,omitempty"`
	// These count the turns in a row that ended in a failure, at a usage limit, or in an outage.
	Failures int `json:"Failures,omitempty"`
	Limits   int `json:"Limits,omitempty"`
	Outages  int `json:"Outages,omitempty"`
	// ParkedUntil is when a parked agent may work again, and ParkReason is the error that parked it.
	Until  time.Time `json:"Until,omitzero"`
	Reason string    `json:"Reason,omitempty"`
	// MayBeLimited means that the agent's account hit a limit, and no turn has yet shown that the limit is over.
	Doubtful bool `json:"Doubtful,omitempty"`
}
