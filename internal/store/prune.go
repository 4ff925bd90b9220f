package store

import (
	"database/sql"
	"regexp"
	"time"
)

const (
	// One batch reads at most this many rows of each table, and this many bytes of text.
	batchMessages = 100
	batchEvents   = 500
	batchUsage    = 100
	batchBytes    = 256 << 10

	day = 24 * time.Hour
	// minUsageAge is how long a row of usage keeps its exact time at least. A daily budget needs that time.
	minUsageAge = 30 * day
	// prunedThread is the thread that gets the tokens of the threads that are gone.
	prunedThread = "pruned"
)

// generatedKey matches an idempotency key from rand.Text. crux generates one for a single call,
// so it need not be remembered once its message is pruned.
var generatedKey = regexp.MustCompile(`^[A-Z2-7]{26}$`)

// PruneCursor is how far one pass over the history has come, oldest first. Its zero value is the start.
type PruneCursor struct{ messages, events, usage cursor }

// cursor is a position in one table.
type cursor struct {
	after  int64
	isDone bool
}

// Done reports whether the pass has reached the rows that are too recent to remove.
func (c PruneCursor) Done() bool { return c.messages.isDone && c.events.isDone && c.usage.isDone }

// Prune removes one small batch of the messages and events that are older than their ages, and
// returns the cursor for the next call. It must not run between the reading of a message and
// the commit that changes that message.
func (s *Store) Prune(from PruneCursor, now time.Time, messageAge, eventAge time.Duration) (PruneCursor, error) {
	next := from
	err := s.transact(func(tx *transaction) {
		if old := next.events.nextBatch(tx, eventRows, batchEvents, now, eventAge); old != nil {
			tx.exec(`DELETE FROM events WHERE seq IN `+idList, toJSON(old))
		}
		if old := next.messages.nextBatch(tx, messageRows, batchMessages, now, messageAge); old != nil {
			pruneMessages(tx, old, now.Add(-messageAge))
		}
		if !next.messages.isDone {
			return // which threads stay is not known yet
		}
		if old := next.usage.nextBatch(tx, usageRows, batchUsage, now, max(messageAge, minUsageAge)); old != nil {
			rollUpUsage(tx, old)
		}
	})
	if err != nil {
		return from, err
	}
	return next, nil
}

// Each of these queries gives the id, the time in microseconds and the size of the rows after an id.
const (
	eventRows   = `SELECT seq, 1000000 * unixepoch(event ->> 'time'), octet_length(event) FROM events WHERE seq > ? ORDER BY seq`
	messageRows = `SELECT seq, created, octet_length(text) + octet_length(reply) + coalesce(routing ->> 'ReplyRest', 0)
		FROM messages WHERE seq > ? ORDER BY seq`
	usageRows = `SELECT rowid, time, 0 FROM usage WHERE rowid > ? ORDER BY rowid`

	// idList reads the first argument, a JSON array of ids.
	idList = `(SELECT value FROM json_each(?1))`
)

// nextBatch moves the cursor over one batch of rows, and returns the ids of those older than age.
// It stops at the first recent row, but skips rows from the future, which a wrong clock has left.
func (c *cursor) nextBatch(tx *transaction, query string, batch int, now time.Time, age time.Duration) (old []int64) {
	if c.isDone {
		return nil
	}
	c.isDone = true
	bytes := 0
	tx.forEachRow(query, []any{c.after}, func(rows *sql.Rows) error {
		var micros int64
		var size int
		if err := rows.Scan(&c.after, &micros, &size); err != nil {
			return err
		}
		at := time.UnixMicro(micros)
		if now.Sub(at) > age {
			old = append(old, c.after)
			bytes += size
		} else if !at.After(now) {
			return rows.Close()
		}
		batch--
		if batch == 0 || bytes >= batchBytes {
			c.isDone = false
			return rows.Close()
		}
		return nil
	})
	return old
}

// pruneMessages removes those of the old messages whose threads ended before since.
func pruneMessages(tx *transaction, old []int64, since time.Time) {
	const isLive = `updated >= ?2 OR ` + isOpen + ` OR ` + isOwed + ` OR ` + isRecalled
	const remove = `
WITH threads (id) AS MATERIALIZED (SELECT DISTINCT thread FROM messages WHERE seq IN ` + idList + `)
DELETE FROM messages WHERE seq IN ` + idList + ` AND type != 'decision' AND +thread IN (
	SELECT id FROM threads
	WHERE (SELECT seq FROM messages WHERE thread = id AND (` + isLive + `) ORDER BY seq DESC LIMIT 1) IS NULL
	AND NOT EXISTS (SELECT 1 FROM tasks WHERE task ->> 'thread' = +id AND task ->> 'status' NOT IN ('merged', 'failed', 'cancelled'))
) RETURNING seq, sender, key`
	var last int64
	var keys [][]any
	tx.forEachRow(remove, []any{toJSON(old), since.UnixMicro()}, func(rows *sql.Rows) error {
		var seq int64
		var sender, key string
		err := rows.Scan(&seq, &sender, &key)
		last = max(last, seq)
		if key != "" && !generatedKey.MatchString(key) {
			keys = append(keys, []any{sender, key, seq})
		}
		return err
	})
	for _, key := range keys {
		tx.exec(`INSERT OR IGNORE INTO pruned_keys VALUES (?, ?, ?)`, key...)
	}
	tx.exec(`UPDATE last_pruned SET seq = ?1 WHERE seq < ?1`, last)
}

// rollUpUsage replaces rows of usage with sums by day. A task's thread keeps its name, so that
// the task's cost stays known.
func rollUpUsage(tx *transaction, old []int64) {
	const keepsThread = `thread = '' OR EXISTS (SELECT 1 FROM messages WHERE thread = usage.thread)
		OR EXISTS (SELECT 1 FROM tasks WHERE task ->> 'thread' = +usage.thread)`
	tx.exec(`INSERT INTO daily_usage SELECT time / ?2 * ?2, agent, role, iif(`+keepsThread+`, thread, ?3), model, `+tokenColumns+`
		FROM usage WHERE rowid IN `+idList+addOnConflict, toJSON(old), day.Microseconds(), prunedThread)
	tx.exec(`DELETE FROM usage WHERE rowid IN `+idList, toJSON(old))
}
