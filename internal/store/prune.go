package store

import (
	"database/sql"
	"regexp"
	"time"
)

const (
	// One batch looks at so many rows of each table, and at so many bytes of text.
	batchMessages, batchEvents, batchUses, batchBytes = 100, 500, 100, 256 << 10

	day = 24 * time.Hour
	// exactUse is the least time for which a booking keeps its own time, which a daily budget needs.
	exactUse = 30 * day
	// prunedThread has the tokens of the threads that are gone.
	prunedThread = "pruned"
)

// madeUp matches a key from rand.Text, which crux makes up for the length of one call.
var madeUp = regexp.MustCompile(`^[A-Z2-7]{26}$`)

// Sweep is one pass over the history, oldest first. Its zero value is at the start.
type Sweep struct{ messages, events, uses cursor }

type cursor struct {
	after int64
	done  bool
}

// Done reports that the pass has reached what is too young to go.
func (w Sweep) Done() bool { return w.messages.done && w.events.done && w.uses.done }

// Prune takes a sweep one small batch further, removing the messages and the events
// that are past their ages. It must not come between the reading of a message and
// the commit that changes it.
func (s *Store) Prune(w Sweep, now time.Time, messageAge, eventAge time.Duration) (Sweep, error) {
	next := w
	err := s.transact(func(tx *transaction) {
		if old := next.events.walk(tx, eventRows, batchEvents, now, eventAge); old != nil {
			tx.exec(`DELETE FROM events WHERE seq IN `+listed, encode(old))
		}
		if old := next.messages.walk(tx, messageRows, batchMessages, now, messageAge); old != nil {
			pruneMessages(tx, old, now.Add(-messageAge))
		}
		if !next.messages.done {
			return // which threads stay is not known yet
		}
		if old := next.uses.walk(tx, useRows, batchUses, now, max(messageAge, exactUse)); old != nil {
			addUpUses(tx, old)
		}
	})
	if err != nil {
		return w, err
	}
	return next, nil
}

// Each of these gives the id, the time and the size of the rows after one.
const (
	eventRows   = `SELECT seq, 1000000 * unixepoch(event ->> 'time'), octet_length(event) FROM events WHERE seq > ? ORDER BY seq`
	messageRows = `SELECT seq, created, octet_length(text) + octet_length(reply) + coalesce(routing ->> 'ReplyRest', 0) FROM messages WHERE seq > ? ORDER BY seq`
	useRows     = `SELECT rowid, time, 0 FROM usage WHERE rowid > ? ORDER BY rowid`

	listed = `(SELECT value FROM json_each(?1))`
)

// walk moves over one batch of rows, and returns those that are past an age. It ends at
// the first young one, but passes any from the future, which a wrong clock has left.
func (c *cursor) walk(tx *transaction, query string, batch int, now time.Time, age time.Duration) (old []int64) {
	if c.done {
		return nil
	}
	c.done = true
	bytes := 0
	tx.each(query, []any{c.after}, func(rows *sql.Rows) error {
		var micros int64
		var size int
		if err := rows.Scan(&c.after, &micros, &size); err != nil {
			return err
		}
		if at := time.UnixMicro(micros); now.Sub(at) > age {
			old = append(old, c.after)
			bytes = bytes + size
		} else if !at.After(now) {
			return rows.Close()
		}
		batch--
		if batch == 0 || bytes >= batchBytes {
			c.done = false
			return rows.Close()
		}
		return nil
	})
	return old
}

// pruneMessages removes those of some messages whose threads have been over since a time.
func pruneMessages(tx *transaction, old []int64, since time.Time) {
	const remove = `
WITH threads (id) AS MATERIALIZED (SELECT DISTINCT thread FROM messages WHERE seq IN ` + listed + `)
DELETE FROM messages WHERE seq IN ` + listed + ` AND type != 'decision' AND +thread IN (
	SELECT id FROM threads
	WHERE (SELECT seq FROM messages WHERE thread = id AND (updated >= ?2 OR ` + isOpen + ` OR ` + isOwed + ` OR ` + isRecalled + `) ORDER BY seq DESC LIMIT 1) IS NULL
	AND NOT EXISTS (SELECT 1 FROM tasks WHERE task ->> 'thread' = +id AND task ->> 'status' NOT IN ('merged', 'failed', 'cancelled'))
) RETURNING seq, sender, key`
	var last int64
	var keys [][]any
	tx.each(remove, []any{encode(old), since.UnixMicro()}, func(rows *sql.Rows) error {
		var seq int64
		var sender, key string
		err := rows.Scan(&seq, &sender, &key)
		last = max(last, seq)
		if key != "" && !madeUp.MatchString(key) {
			keys = append(keys, []any{sender, key, seq})
		}
		return err
	})
	for _, key := range keys {
		tx.exec(`INSERT OR IGNORE INTO pruned_keys VALUES (?, ?, ?)`, key...)
	}
	tx.exec(`UPDATE last_pruned SET seq = ?1 WHERE seq < ?1`, last)
}

// addUpUses turns bookings into sums by day. A task's thread keeps its name, for the task's cost.
func addUpUses(tx *transaction, old []int64) {
	const named = `thread = '' OR EXISTS (SELECT 1 FROM messages WHERE thread = usage.thread)
		OR EXISTS (SELECT 1 FROM tasks WHERE task ->> 'thread' = +usage.thread)`
	tx.exec(`INSERT INTO daily_usage SELECT time / ?2 * ?2, agent, role, iif(`+named+`, thread, ?3), model, `+counts+`
		FROM usage WHERE rowid IN `+listed+addingUp, encode(old), day.Microseconds(), prunedThread)
	tx.exec(`DELETE FROM usage WHERE rowid IN `+listed, encode(old))
}
