package store

import (
	"database/sql"
	"fmt"
	"time"

	"crux/pkg/types"
)

// Use is tokens of one model, and whose they are.
type Use struct {
	Agent, Role, Thread, Model string
	types.Tokens
}

const sums = `coalesce(sum(input), 0), coalesce(sum(output), 0), coalesce(sum(cache_read), 0), coalesce(sum(cache_write), 0)`

// Meter takes a conversation's running totals by model, and books to whose what
// they have grown by. Giving the same totals twice books nothing, and a reading
// that was lost is made up by the next.
func (s *Store) Meter(whose Use, session string, totals map[string]types.Tokens, now time.Time) error {
	err := s.transact(func(tx *sql.Tx) error {
		for model, total := range totals {
			var had types.Tokens
			if err := tx.QueryRow(`SELECT `+sums+` FROM usage WHERE session = ? AND model = ?`, session, model).
				Scan(&had.Input, &had.Output, &had.CacheRead, &had.CacheWrite); err != nil {
				return err
			}
			more := types.Tokens{
				Input: max(total.Input-had.Input, 0), Output: max(total.Output-had.Output, 0),
				CacheRead: max(total.CacheRead-had.CacheRead, 0), CacheWrite: max(total.CacheWrite-had.CacheWrite, 0),
			}
			if more.Total() == 0 {
				continue
			}
			if _, err := tx.Exec(`INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, now.UnixMicro(), whose.Agent, whose.Role, whose.Thread,
				session, model, more.Input, more.Output, more.CacheRead, more.CacheWrite); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	return nil
}

// Pace tells the tokens booked since a time, by agent and step, oldest first. With
// no step, all of an agent's are one.
func (s *Store) Pace(since time.Time, step time.Duration, each func(start time.Time, agent string, tokens int64)) error {
	return s.each(`SELECT coalesce(time / ?1 * ?1, 0) AS start, agent, sum(input + output + cache_read + cache_write) FROM usage WHERE time >= ?2 GROUP BY start, agent`,
		[]any{step.Microseconds(), since.UnixMicro()}, func(rows *sql.Rows) error {
			var start, tokens int64
			var agent string
			err := rows.Scan(&start, &agent, &tokens)
			each(time.UnixMicro(start), agent, tokens)
			return err
		})
}

// Uses returns what has been booked since a time, in the order of first use.
func (s *Store) Uses(since time.Time) (uses []Use, err error) {
	err = s.each(`SELECT agent, role, thread, model, `+sums+` FROM usage WHERE time >= ? GROUP BY agent, role, thread, model ORDER BY min(rowid)`,
		[]any{since.UnixMicro()}, func(rows *sql.Rows) error {
			var use Use
			err := rows.Scan(&use.Agent, &use.Role, &use.Thread, &use.Model, &use.Input, &use.Output, &use.CacheRead, &use.CacheWrite)
			uses = append(uses, use)
			return err
		})
	return uses, err
}
