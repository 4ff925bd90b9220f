package transport

import (
	"testing"

	"crux/internal/connector/catalog"
	"crux/internal/task/worktree"
	"crux/internal/testutil"
)

// messages has one of each thing that a hub and a node send each other. A file's number is its Protocol.
type messages struct {
	Hello        HelloRequest   `json:"Greeting"`
	Lease        Lease          `json:"Lease"`
	Token        Token          `json:"Token"`
	LeaseTerm    LeaseTerm      `json:"Tenure"`
	Request      APIRequest     `json:"Request"`
	Response     APIResponse    `json:"Response"`
	Order        Order          `json:"Order"`
	EventBatch   EventBatch     `json:"News"`
	ScanOptions  ScanOptions    `json:"Survey"`
	FetchRequest FetchRequest   `json:"Want"`
	Step         Step           `json:"Step"`
	Worked       StepResult     `json:"Worked"`
	Patch        worktree.Patch `json:"Patch"`
	Set          catalog.Set    `json:"Set"`
}

func TestReleasedMessagesAreReadWhole(t *testing.T) {
	testutil.ReadsReleased[messages](t, "messages-*.json")
}
