package store

import (
	"cmp"
	"encoding/json"
	"slices"

	"crux/pkg/types"
)

// Batch is a set of changes that are stored together or not at all.
type Batch struct {
	// Added are new messages; Changed are ones that an earlier batch stored.
	Added, Changed []*Message
	// QueueStates maps an agent's name to its new state, or to nil to delete the state.
	QueueStates map[string]*QueueState
	// Tasks may hold the same task several times.
	Tasks  []*Task
	Events []types.Event
}

// IsEmpty reports whether there is nothing to store.
func (b *Batch) IsEmpty() bool {
	return len(b.Added)+len(b.Changed)+len(b.QueueStates)+len(b.Tasks)+len(b.Events) == 0
}

// Commit stores a batch, numbers its events, and returns once it is on disk.
func (s *Store) Commit(batch *Batch) error {
	return s.transact(func(tx *transaction) {
		for _, m := range batch.Added {
			routing, reply := rowValues(m)
			tx.exec(`INSERT INTO messages (`+messageColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				m.Seq, m.Key, m.From, m.To, m.Agent, m.Thread, m.Hops, m.Type, m.Priority, m.Status, m.Raw,
				m.Created.UnixMicro(), m.Updated.UnixMicro(), routing, m.Error, m.Text, reply, m.ReplyTo)
			tx.writeReplyParts(m)
		}
		for _, m := range batch.Changed {
			routing, reply := rowValues(m)
			tx.exec(`UPDATE messages SET agent = ?, status = ?, updated = ?, routing = ?, error = ?, reply = ? WHERE seq = ?`,
				m.Agent, m.Status, m.Updated.UnixMicro(), routing, m.Error, reply, m.Seq)
			tx.writeReplyParts(m)
		}
		for name, state := range batch.QueueStates {
			if state == nil {
				tx.exec(`DELETE FROM agents WHERE name = ?`, name)
			} else {
				tx.exec(`REPLACE INTO agents (name, standing) VALUES (?, ?)`, name, toJSON(state))
			}
		}
		slices.SortFunc(batch.Tasks, func(a, b *Task) int { return cmp.Compare(a.Progress.Seq, b.Progress.Seq) })
		batch.Tasks = slices.Compact(batch.Tasks)
		for _, task := range batch.Tasks {
			tx.exec(`REPLACE INTO tasks (seq, task, progress) VALUES (?, ?, ?)`, task.Progress.Seq, toJSON(task), toJSON(task.Progress))
		}
		for i, event := range batch.Events {
			batch.Events[i].Seq = tx.exec(`INSERT INTO events (event) VALUES (?)`, toJSON(event))
		}
	})
}

func toJSON(value any) string {
	data, _ := json.Marshal(value) // the row types hold nothing that can fail
	return string(data)
}
