package traffic

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// Add stores an exchange without its credentials, and removes the oldest exchanges if the
// file would pass its limit. It does not change its argument.
func (s *Store) Add(ctx context.Context, exchange Exchange) error {
	record := newRecord(exchange)
	// A single exchange must not evict all the others.
	record.Cut = record.Request.truncate(s.limit/4) || record.Cut
	record.Cut = record.Response.truncate(s.limit/4) || record.Cut

	requestBody := record.Request.Body
	responseBody := record.Response.Body
	record.Request.Body = ""
	record.Response.Body = ""
	summary, err := json.Marshal(record.Summary)
	if err != nil {
		return err
	}
	request, _ := json.Marshal(record.Request) // strings and numbers cannot fail
	response, _ := json.Marshal(record.Response)
	return s.transact(ctx, func(tx *sql.Tx) error {
		var id int64
		err := tx.QueryRow("INSERT INTO exchanges (agent, summary) VALUES (?, ?) RETURNING id", record.Agent, string(summary)).Scan(&id)
		if err != nil {
			return err
		}
		_, err = tx.Exec("INSERT INTO payloads VALUES (?, ?, ?, ?, ?)", id, string(request), string(response), requestBody, responseBody)
		if err != nil {
			return err
		}
		return s.evictOldest(tx, id)
	})
}

// evictOldest removes exchanges, except the newest, until the file is within its limit. It counts
// the file's pages, so that the limit covers SQLite's overhead.
func (s *Store) evictOldest(tx *sql.Tx, newest int64) error {
	const removeOldest = `
DELETE FROM exchanges WHERE id = (SELECT min(id) FROM exchanges) AND id < ?
AND (SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size) > ?
RETURNING id`
	for {
		var removed int64
		err := tx.QueryRow(removeOldest, newest, s.limit).Scan(&removed)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// newRecord decompresses, masks and summarizes an exchange. All that is stored goes through it.
func newRecord(e Exchange) Record {
	request := decompress(e.RequestHeader, e.RequestBody)
	response := decompress(e.ResponseHeader, e.ResponseBody)
	secrets := findSecrets(e, request, response)
	response.Body = secrets.maskStream(response.Body)
	record := Record{
		Summary: Summary{
			Agent: e.Agent, Started: e.Started, FirstByteMS: milliseconds(e.FirstByte), DurationMS: milliseconds(e.Duration),
			Method: e.Method, URL: secrets.maskURL(e.URL), Status: e.Status,
			Cut: e.Cut || request.Note != "" || response.Note != "", Error: secrets.maskText(e.Error),
		},
		Request: secrets.maskPayload(request), Response: secrets.maskPayload(response),
	}
	record.Request.encodeBinary()
	record.Response.encodeBinary()
	record.summarize()
	return record
}

// Clear removes an agent's exchanges, or all if agent is empty, and returns their number.
func (s *Store) Clear(ctx context.Context, agent string) (removed int64, err error) {
	return s.remove(ctx, `?1 = '' OR agent = ?1`, agent)
}

// Prune removes a few of the oldest exchanges if they began before a time, and reports whether it did.
func (s *Store) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	const isOld = `id IN (SELECT id FROM exchanges ORDER BY id LIMIT 20) AND unixepoch(summary ->> 'started') < ?`
	removed, err := s.remove(ctx, isOld, before.Unix())
	return removed > 0, err
}

func (s *Store) remove(ctx context.Context, where string, arg any) (removed int64, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.Exec(`DELETE FROM exchanges WHERE `+where, arg)
		if err != nil {
			return err
		}
		removed, err = result.RowsAffected()
		return err
	})
	return removed, err
}
