package api

import (
	"time"

	"crux/pkg/types"
)

// The calls about tokens and their cost.
var (
	QueryUsage = Call[UsageRequest, Usage]{name: "usage", forAgents: true, isRead: true}
	TokenRate  = Call[TokenRateRequest, []TokenSample]{name: "pace", forAgents: true}
)

// UsageRequest asks for what has been used since a time.
type UsageRequest struct {
	Since time.Time `json:"since,omitzero"`
}

// Usage is what `crux usage --json` prints.
type Usage struct {
	Total   Spending   `json:"total"`
	Agents  []Spending `json:"agents"`
	Roles   []Spending `json:"roles"`
	Threads []Spending `json:"threads"`
	// Unpriced lists the models that have no price, whose tokens are left out of every cost.
	Unpriced []string `json:"unpriced"`
}

// Spending is the tokens of one agent, role or thread.
type Spending struct {
	Name string `json:"name"`
	types.Tokens
	Sum int64 `json:"tokens"`
	// Cost is null unless the config has a price for a model that was used.
	Cost *float64 `json:"cost"`
}

// TokenRateRequest asks for the tokens used since a time, in intervals of Step seconds.
// With no Step, each agent has one sample, which holds its total.
type TokenRateRequest struct {
	Since time.Time `json:"since,omitzero"`
	Step  int64     `json:"step,omitempty"`
}

// TokenSample is the tokens that an agent used in the interval that starts at Time.
type TokenSample struct {
	Time   time.Time `json:"time"`
	Agent  string    `json:"agent"`
	Tokens int64     `json:"tokens"`
}
