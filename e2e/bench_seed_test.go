//go:build e2e

package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"time"

	"crux/internal/project"
	"crux/internal/store"
)

// seedSQL is several times as fast as the store's own way, a statement for each row.
const seedSQL = `
WITH RECURSIVE place (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM place LIMIT ?1),
seed AS (SELECT i, 'a-' || (i % 100 + 1) AS agent, (?2 + i - ?1) * 1000000 AS at FROM place)
INSERT INTO messages (seq, key, sender, address, agent, thread, hops, type, priority, status, raw, created, updated, routing, error, text, reply)
SELECT i + 1, iif(i % 5, '', hex(randomblob(13))), iif(i % 5, 'a-' || (i % 100), 'user'), agent, agent, 'm' || (i + 1 - i % 5), i % 5,
	'task', 'normal', 'done', 0, at, at, '{"Queue":{"Name":"' || agent || '"}}', '',
	'Task ' || (i + 1) || ' of the seed', 'Reply ' || (i + 1) || ': the parser handles the case, and its tests pass.'
FROM seed;
INSERT INTO events (event)
SELECT '{"time":"' || strftime('%FT%TZ', created / 1000000, 'unixepoch') || '","kind":"message","agent":"' || agent || '","id":"m' || seq || '","status":"done"}'
FROM messages ORDER BY seq;`

// seedMessages stores n finished messages, each with its event, before the team is
// up. They go to a-1 … a-100 in threads of five, and the last reads "Task n of the seed".
func (tm *team) seedMessages(n int) {
	tm.Helper()
	path := project.Project(tm.root).State("crux.db")
	must(tm, os.MkdirAll(filepath.Dir(path), 0o700))
	stored, err := store.Open(path)
	must(tm, err)
	must(tm, stored.Close())
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(OFF)&_pragma=cache_size(-100000)")
	must(tm, err)
	_, err = db.Exec(seedSQL, n, time.Now().Unix())
	must(tm, err)
	must(tm, db.Close())
}
