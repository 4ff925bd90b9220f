package transport

import (
	"testing"

	"crux/internal/connector/catalog"
	"crux/internal/task/worktree"
	"crux/internal/testutil"
)

// messages has one of each thing that a hub and a node send each other. A file's number is its Protocol.
type messages struct {
	Greeting Greeting       `json:"Greeting"`
	Lease    Lease          `json:"Lease"`
	Token    Token          `json:"Token"`
	Tenure   Tenure         `json:"Tenure"`
	Request  Request        `json:"Request"`
	Response Response       `json:"Response"`
	Order    Order          `json:"Order"`
	News     News           `json:"News"`
	Survey   Survey         `json:"Survey"`
	Want     Want           `json:"Want"`
	Step     Step           `json:"Step"`
	Worked   Worked         `json:"Worked"`
	Patch    worktree.Patch `json:"Patch"`
	Set      catalog.Set    `json:"Set"`
}

func TestReleasedMessagesAreReadWhole(t *testing.T) {
	testutil.ReadsReleased[messages](t, "messages-*.json")
}
