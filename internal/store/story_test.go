package store

import (
	"fmt"
	"testing"
	"time"

	"crux/pkg/types"
)

func TestTaskEventsTellATaskFromAMessageOfTheSameID(t *testing.T) {
	s := open(t, tempPath(t))
	own := []types.Event{
		{Kind: types.EventTask, ID: "m2"},
		{Kind: types.EventMessage, ID: "m1"},
		{Kind: types.EventTool, ID: "m1"},
		{Kind: types.EventApproval, ID: "a1", Message: "m1"},
		{Kind: types.EventTool, ID: "m7", Task: "m2"},
		{Kind: types.EventReview, ID: "m2"},
	}
	must(t, s.Commit(&Batch{Events: own}))
	must(t, s.Commit(&Batch{Events: []types.Event{
		{Kind: types.EventTask, ID: "m1"},
		{Kind: types.EventTool, ID: "m2"},
		{Kind: types.EventTool, Task: "m1"},
		{Kind: types.EventApproval, ID: "m2"},
		{Kind: types.EventState},
	}}))
	events, err := s.TaskEvents("m2", []types.Message{{ID: "m1"}})
	must(t, err)
	assertEqual(t, "events", events, own)
}

func TestThreadUsageKeepsItsMessagesUntilItIsSummed(t *testing.T) {
	s := open(t, tempPath(t))
	must(t, s.Commit(&Batch{Tasks: []*Task{{Task: types.Task{Thread: "m1"}}}}))
	for i, at := range []time.Time{longAgo, today, today} {
		owner := UsageEntry{Agent: "a", Thread: []string{"m1", "m1", "m3"}[i], Message: MessageID(int64(i + 1))}
		_, err := s.RecordUsage(owner, fmt.Sprint(i), map[string]types.Tokens{"x": {Input: int64(i + 1)}}, at)
		must(t, err)
	}
	pruneAll(t, s, today, day, day)
	uses, err := s.ThreadUsage("m1")
	must(t, err)
	assertEqual(t, "uses", uses, []UsageEntry{
		{Agent: "a", Thread: "m1", Model: "x", Tokens: types.Tokens{Input: 1}},
		{Agent: "a", Thread: "m1", Model: "x", Message: "m2", Tokens: types.Tokens{Input: 2}},
	})
}
