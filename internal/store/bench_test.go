package store

import (
	"crypto/rand"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
)

// BenchmarkTurns stores what the router does of ten turns that share their commits.
func BenchmarkTurns(b *testing.B) {
	s, err := Open(filepath.Join(b.TempDir(), "crux.db"))
	must(b, err)
	defer s.Close()
	for seq := int64(0); b.Loop(); {
		var turns []*Message
		for range 10 {
			seq++
			m := message(seq, "Fix the parser, so that it handles case "+MessageID(seq))
			m.Key, m.Thread, m.Agent, m.Type = rand.Text(), m.ID, "a"+MessageID(seq%50), types.TypeTask
			_, err := s.MessagesByKey(m.From, m.Key)
			must(b, err)
			turns = append(turns, m)
		}
		for _, status := range []types.Status{types.StatusDelivering, types.StatusDelivered, types.StatusDone} {
			batch := Batch{Changed: turns}
			for _, m := range turns {
				m.Status = status
				if status == types.StatusDone {
					m.Reply = strings.Repeat("It handles the case now, and its tests pass. ", 3)
				}
				event := types.Event{Time: time.Now(), Kind: types.EventMessage, ID: m.ID, Agent: m.Agent, Status: status}
				batch.Events = append(batch.Events, event, event)
			}
			if status == types.StatusDelivering {
				batch.Added, batch.Changed = turns, nil
			}
			must(b, s.Commit(&batch))
		}
	}
}
