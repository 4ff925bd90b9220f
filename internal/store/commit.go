package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
)

// Batch is a set of changes that are stored together or not at all.
type Batch struct {
	// Added are new messages; Changed are ones that an earlier batch stored.
	Added, Changed []*Message
	// Standings holds nil for an agent to forget.
	Standings map[string]*Standing
	Tasks     []*Task
	Events    []Event
}

// Empty reports whether there is nothing to store.
func (b *Batch) Empty() bool {
	return len(b.Added)+len(b.Changed)+len(b.Standings)+len(b.Tasks)+len(b.Events) == 0
}

// Commit stores a batch, numbers its events, and returns once it is on disk.
func (s *Store) Commit(batch *Batch) error {
	err := s.transact(func(tx *sql.Tx) (err error) {
		exec := func(query string, args ...any) {
			if err == nil {
				_, err = tx.Exec(query, args...)
			}
		}
		for _, m := range batch.Added {
			exec(`INSERT INTO messages (`+columns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				m.Seq, m.Key, m.From, m.To, m.Agent, m.Thread, m.Hops, m.Type, m.Priority, m.Status, m.Raw,
				m.Created.UnixMicro(), m.Updated.UnixMicro(), encode(m.Routing), m.Error, m.Text, m.Reply, m.ReplyTo)
		}
		for _, m := range batch.Changed {
			exec(`UPDATE messages SET agent = ?, status = ?, updated = ?, routing = ?, error = ?, reply = ? WHERE seq = ?`,
				m.Agent, m.Status, m.Updated.UnixMicro(), encode(m.Routing), m.Error, m.Reply, m.Seq)
		}
		for name, standing := range batch.Standings {
			if standing == nil {
				exec(`DELETE FROM agents WHERE name = ?`, name)
			} else {
				exec(`REPLACE INTO agents (name, standing) VALUES (?, ?)`, name, encode(standing))
			}
		}
		for _, task := range batch.Tasks {
			exec(`REPLACE INTO tasks (seq, task, progress) VALUES (?, ?, ?)`, task.Progress.Seq, encode(task), encode(task.Progress))
		}
		for i := 0; i < len(batch.Events) && err == nil; i++ {
			event := &batch.Events[i]
			err = tx.QueryRow(`INSERT INTO events (event) VALUES (?) RETURNING seq`, encode(event)).Scan(&event.Seq)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	return nil
}

func encode(value any) string {
	data, _ := json.Marshal(value) // the row types hold nothing that can fail
	return string(data)
}
