package traffic

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

// Add stores an exchange without its credentials, and removes the oldest ones
// for which there is no more room. It does not change what it is given.
func (s *Store) Add(ctx context.Context, exchange Exchange) error {
	record := newRecord(exchange)
	// No one exchange may push out all the others.
	record.Cut = record.Request.shorten(s.limit/4) || record.Cut
	record.Cut = record.Response.shorten(s.limit/4) || record.Cut

	requestBody := record.Request.Body
	responseBody := record.Response.Body
	record.Request.Body, record.Response.Body = "", ""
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
		return s.makeRoom(tx, id)
	})
}

// makeRoom counts the file's pages, so that the limit covers SQLite's own overhead.
func (s *Store) makeRoom(tx *sql.Tx, newest int64) error {
	const removeOldest = `
DELETE FROM exchanges WHERE id = (SELECT min(id) FROM exchanges) AND id < ?
AND (SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size) > ?
RETURNING id`
	for {
		var removed int64
		if err := tx.QueryRow(removeOldest, newest, s.limit).Scan(&removed); errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// newRecord is the only way from an Exchange to what is stored.
func newRecord(e Exchange) Record {
	request := unpack(e.RequestHeader, e.RequestBody)
	response := unpack(e.ResponseHeader, e.ResponseBody)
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
