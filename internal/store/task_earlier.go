package store

import (
	"time"

	"crux/pkg/types"
)

// EarlierMerge is what a task brought to the base before `crux run --again` started it anew.
type EarlierMerge struct {
	Time   time.Time        `json:"Time"`
	Title  string           `json:"Title"`
	Agent  string           `json:"Agent"`
	Commit string           `json:"Commit"`
	PR     string           `json:"PR,omitempty"`
	Risks  []types.RiskNote `json:"Risks,omitempty"`
}
