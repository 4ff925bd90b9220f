package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"crux/internal/project"
	"crux/internal/store"
	"crux/pkg/types"
)

// seedMessages stores n finished messages, each with its event, before the team is
// up. They go to a-1 … a-100 in threads of five, and the last reads "Task n of the seed".
func (tm *team) seedMessages(n int) {
	tm.Helper()
	path := project.Project(tm.root).State("crux.db")
	must(tm, os.MkdirAll(filepath.Dir(path), 0o700))
	stored, err := store.Open(path)
	must(tm, err)
	var batch store.Batch
	for i, from := 0, ""; i < n; i++ {
		seq, agent, at := int64(i+1), fmt.Sprint("a-", i%100+1), time.Now().Add(time.Duration(i-n)*time.Second)
		if i%5 == 0 {
			from = types.User
		}
		message := types.Message{
			ID: store.ID(seq), From: from, To: agent, Agent: agent, Thread: store.ID(seq - int64(i%5)), Hops: i % 5,
			Type: types.TypeTask, Priority: types.PriorityNormal, Status: types.StatusDone, Created: at, Updated: at,
			Text: fmt.Sprintf("Task %d of the seed", seq), Reply: fmt.Sprintf("Reply %d: the parser handles the case, and its tests pass.", seq),
		}
		batch.Added = append(batch.Added, &store.Message{Message: message, Seq: seq, Routing: store.Routing{Queue: store.Queue{Name: agent}}})
		batch.Events = append(batch.Events, store.Event{Time: at, Kind: store.KindMessage, Agent: agent, ID: message.ID, Status: message.Status})
		from = agent
	}
	must(tm, stored.Commit(&batch))
	must(tm, stored.Close())
}
