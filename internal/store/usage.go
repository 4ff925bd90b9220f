package store

import (
	"database/sql"
	"time"

	"crux/pkg/types"
)

// Use is tokens of one model, and whose they are.
type Use struct {
	Agent, Role, Thread, Model string
	types.Tokens
}

const (
	counts   = `input, output, cache_read, cache_write`
	sums     = `sum(input), sum(output), sum(cache_read), sum(cache_write)`
	addingUp = ` ON CONFLICT DO UPDATE SET input = input + excluded.input, output = output + excluded.output,
		cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write`

	// The table usage has a row for each booking, until pruning adds it to daily_usage.
	recentUse = `SELECT time, agent, role, thread, model, ` + counts + ` FROM usage WHERE time >= ?1`
	allUse    = `SELECT * FROM daily_usage WHERE time >= ?1 UNION ALL ` + recentUse
)

// Meter takes a conversation's running totals by model, books to whose what they
// have grown by, and returns that. Giving the same totals twice books nothing, and
// a reading that was lost is made up by the next.
func (s *Store) Meter(whose Use, session string, totals map[string]types.Tokens, now time.Time) (booked []Use, err error) {
	err = s.transact(func(tx *transaction) {
		for model, total := range totals {
			var had types.Tokens
			tx.each(`SELECT `+counts+` FROM session_totals WHERE session = ? AND model = ?`, []any{session, model},
				row(&had.Input, &had.Output, &had.CacheRead, &had.CacheWrite))
			more := types.Tokens{
				Input: max(total.Input-had.Input, 0), Output: max(total.Output-had.Output, 0),
				CacheRead: max(total.CacheRead-had.CacheRead, 0), CacheWrite: max(total.CacheWrite-had.CacheWrite, 0),
			}
			if more.Total() == 0 {
				continue
			}
			book := func(query string, keys ...any) {
				tx.exec(query, append(keys, model, more.Input, more.Output, more.CacheRead, more.CacheWrite)...)
			}
			book(`INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, now.UnixMicro(), whose.Agent, whose.Role, whose.Thread, session)
			book(`INSERT INTO session_totals VALUES (?, ?, ?, ?, ?, ?)`+addingUp, session)
			book(`INSERT INTO agent_totals VALUES (?, ?, ?, ?, ?, ?)`+addingUp, whose.Agent)
			whose.Model = model
			whose.Tokens = more
			booked = append(booked, whose)
		}
	})
	if err != nil {
		return nil, err
	}
	return booked, nil
}

// Pace tells the tokens booked since a time, by agent and step, oldest first. With
// no step, all of an agent's are one.
func (s *Store) Pace(since time.Time, step time.Duration, each func(start time.Time, agent string, tokens int64)) error {
	const tokens = `sum(input + output + cache_read + cache_write)`
	query := `SELECT coalesce(time / ?2 * ?2, 0) AS start, agent, ` + tokens + ` FROM (` + allUse + `) GROUP BY start, agent`
	args := []any{since.UnixMicro(), step.Microseconds()}
	if since.IsZero() && step == 0 {
		query = `SELECT 0, agent, ` + tokens + ` FROM agent_totals GROUP BY agent`
		args = nil
	}
	return s.each(query, args, func(rows *sql.Rows) error {
		var start, tokens int64
		var agent string
		err := rows.Scan(&start, &agent, &tokens)
		each(time.UnixMicro(start), agent, tokens)
		return err
	})
}

// Totals returns what has been booked since a time, by agent and model alone.
func (s *Store) Totals(since time.Time) ([]Use, error) {
	if since.IsZero() {
		return s.uses(`SELECT agent, '', '', model, ` + counts + ` FROM agent_totals`)
	}
	return s.uses(`SELECT agent, '', '', model, `+sums+` FROM (`+allUse+`) GROUP BY agent, model`, since.UnixMicro())
}

// Uses returns what has been booked since a time, in the order of first use.
func (s *Store) Uses(since time.Time) ([]Use, error) {
	from := allUse
	if s.format < formatWithSums {
		from = recentUse
	}
	return s.uses(`SELECT agent, role, thread, model, `+sums+` FROM (`+from+`) GROUP BY agent, role, thread, model ORDER BY min(time)`, since.UnixMicro())
}

func (s *Store) uses(query string, args ...any) (uses []Use, err error) {
	err = s.each(query, args, func(rows *sql.Rows) error {
		var use Use
		err := rows.Scan(&use.Agent, &use.Role, &use.Thread, &use.Model, &use.Input, &use.Output, &use.CacheRead, &use.CacheWrite)
		uses = append(uses, use)
		return err
	})
	return uses, err
}
