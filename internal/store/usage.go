package store

import (
	"database/sql"
	"slices"
	"time"

	"crux/pkg/types"
)

// UsageEntry is the tokens that an agent has used of one model.
type UsageEntry struct {
	Agent, Role, Thread, Model string
	// Message is the one whose turn has used them. Only ThreadUsage reads it back.
	Message string
	types.Tokens
}

const (
	tokenColumns  = `input, output, cache_read, cache_write`
	tokenSums     = `sum(input), sum(output), sum(cache_read), sum(cache_write)`
	addOnConflict = ` ON CONFLICT DO UPDATE SET input = input + excluded.input, output = output + excluded.output,
		cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write`

	// The table usage has a row for each call of RecordUsage and model, until pruning adds the row to daily_usage.
	recentUsage = `SELECT time, agent, role, thread, model, ` + tokenColumns + ` FROM usage WHERE time >= ?1`
	allUsage    = `SELECT * FROM daily_usage WHERE time >= ?1 UNION ALL ` + recentUsage
)

// RecordUsage takes a conversation's running totals by model. It records for owner how much they
// have grown since the last call, and returns those amounts. So the same totals given twice count
// once, and the next call makes up for one that was lost.
func (s *Store) RecordUsage(owner UsageEntry, session string, totals map[string]types.Tokens, now time.Time) (recorded []UsageEntry, err error) {
	err = s.transact(func(tx *transaction) {
		for model, total := range totals {
			var previous types.Tokens
			tx.forEachRow(`SELECT `+tokenColumns+` FROM session_totals WHERE session = ? AND model = ?`, []any{session, model},
				scanRow(&previous.Input, &previous.Output, &previous.CacheRead, &previous.CacheWrite))
			added := types.Tokens{
				Input: max(total.Input-previous.Input, 0), Output: max(total.Output-previous.Output, 0),
				CacheRead: max(total.CacheRead-previous.CacheRead, 0), CacheWrite: max(total.CacheWrite-previous.CacheWrite, 0),
			}
			if added.Total() == 0 {
				continue
			}
			insert := func(query string, keys ...any) {
				tx.exec(query, append(keys, model, added.Input, added.Output, added.CacheRead, added.CacheWrite)...)
			}
			insert(`INSERT INTO usage (time, agent, role, thread, message, session, model, `+tokenColumns+`)
				VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, now.UnixMicro(), owner.Agent, owner.Role, owner.Thread, owner.Message, session)
			insert(`INSERT INTO session_totals VALUES (?, ?, ?, ?, ?, ?)`+addOnConflict, session)
			insert(`INSERT INTO agent_totals VALUES (?, ?, ?, ?, ?, ?)`+addOnConflict, owner.Agent)
			owner.Model = model
			owner.Tokens = added
			recorded = append(recorded, owner)
		}
	})
	if err != nil {
		return nil, err
	}
	return recorded, nil
}

// TokensOverTime calls yield with the tokens that each agent has used in each step since a time,
// oldest first. With a step of 0, it gives one sum for each agent.
func (s *Store) TokensOverTime(since time.Time, step time.Duration, yield func(start time.Time, agent string, tokens int64)) error {
	const tokens = `sum(input + output + cache_read + cache_write)`
	query := `SELECT coalesce(time / ?2 * ?2, 0) AS start, agent, ` + tokens + ` FROM (` + allUsage + `) GROUP BY start, agent`
	args := []any{since.UnixMicro(), step.Microseconds()}
	if since.IsZero() && step == 0 {
		query = `SELECT 0, agent, ` + tokens + ` FROM agent_totals GROUP BY agent`
		args = nil
	}
	return s.forEachRow(query, args, func(rows *sql.Rows) error {
		var start, tokens int64
		var agent string
		err := rows.Scan(&start, &agent, &tokens)
		yield(time.UnixMicro(start), agent, tokens)
		return err
	})
}

// UsageTotals returns the usage since a time, summed by agent and model only.
func (s *Store) UsageTotals(since time.Time) ([]UsageEntry, error) {
	if since.IsZero() {
		return s.queryUsage(`SELECT agent, '', '', model, ` + tokenColumns + ` FROM agent_totals`)
	}
	return s.queryUsage(`SELECT agent, '', '', model, `+tokenSums+` FROM (`+allUsage+`) GROUP BY agent, model`, since.UnixMicro())
}

// Usage returns the usage since a time, by agent, role, thread and model, in the order of first use.
func (s *Store) Usage(since time.Time) ([]UsageEntry, error) {
	from := allUsage
	if s.format < formatWithSums {
		from = recentUsage
	}
	query := `SELECT agent, role, thread, model, ` + tokenSums + ` FROM (` + from + `)
		GROUP BY agent, role, thread, model ORDER BY min(time)`
	return s.queryUsage(query, since.UnixMicro())
}

// ThreadUsage returns what a thread has used. Usage that is summed by day, or that an earlier format stored,
// has no Message.
func (s *Store) ThreadUsage(thread string) (uses []UsageEntry, err error) {
	if thread == "" { // that stands for the turns that people have typed
		return nil, nil
	}
	if s.format < formatWithTurnUsage {
		uses, err = s.Usage(time.Time{})
		return slices.DeleteFunc(uses, func(use UsageEntry) bool { return use.Thread != thread }), err
	}
	const query = `SELECT agent, '', model, ` + tokenColumns + ` FROM daily_usage WHERE thread = ?1
		UNION ALL SELECT agent, message, model, ` + tokenColumns + ` FROM usage WHERE thread = ?1`
	err = s.forEachRow(query, []any{thread}, func(rows *sql.Rows) error {
		use := UsageEntry{Thread: thread}
		err := rows.Scan(&use.Agent, &use.Message, &use.Model, &use.Input, &use.Output, &use.CacheRead, &use.CacheWrite)
		uses = append(uses, use)
		return err
	})
	return uses, err
}

func (s *Store) queryUsage(query string, args ...any) (uses []UsageEntry, err error) {
	err = s.forEachRow(query, args, func(rows *sql.Rows) error {
		var use UsageEntry
		err := rows.Scan(&use.Agent, &use.Role, &use.Thread, &use.Model, &use.Input, &use.Output, &use.CacheRead, &use.CacheWrite)
		uses = append(uses, use)
		return err
	})
	return uses, err
}
