package task

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"crux/internal/project"
	"crux/internal/store"
	"crux/pkg/types"
)

// BenchmarkStory reads the story of a task with 5,000 tool calls from a store with a million events.
func BenchmarkStory(b *testing.B) {
	s, err := store.Open(filepath.Join(b.TempDir(), store.File))
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	batch := store.Batch{Added: []*store.Message{{Seq: 1, Message: types.Message{ID: "m1", Thread: "m1"}}}}
	for i := range 500_000 {
		event := types.Event{
			Time: time.Now(), Kind: types.EventTool, ID: fmt.Sprint("m", i%100+1), Tool: "Bash", Call: fmt.Sprint(i), Detail: "go test ./parser",
		}
		for _, event.Status = range []types.Status{"started", "ended"} {
			batch.Events = append(batch.Events, event)
		}
	}
	if err := s.Commit(&batch); err != nil {
		b.Fatal(err)
	}
	batch = store.Batch{}
	p := project.Project(b.TempDir())
	for b.Loop() {
		history, err := ReadHistory(p, s, store.Task{Task: types.Task{ID: "t1", Thread: "m1"}}, nil, false)
		if err != nil || len(history.Story) < 5000 {
			b.Fatal(len(history.Story), err)
		}
	}
}
