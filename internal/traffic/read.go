package traffic

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"

	"crux/internal/store/sqlite"
)

// ErrNotFound means that no stored exchange has an id.
var ErrNotFound = errors.New("no such exchange")

// Query selects exchanges. The zero value selects all.
type Query struct {
	Agent string `json:"agent"`
	// Before and After are ids, which grow and are never used again.
	Before int64 `json:"before"`
	After  int64 `json:"after"`
	// Last keeps only that many of the newest. For the page before them, set Before to their first id.
	Last int `json:"last"`
}

func (q Query) sql() (query string, args []any) {
	query = `SELECT id, summary FROM exchanges WHERE id < ?1 AND id > ?2`
	if q.Agent != "" {
		query += ` AND agent = ?4`
	}
	query += ` ORDER BY id DESC LIMIT iif(?3 > 0, ?3, -1)`
	return query, []any{cmp.Or(q.Before, math.MaxInt64), q.After, q.Last, q.Agent}
}

// List returns summaries in the order in which the exchanges were stored. It reads no body.
func (s *Store) List(ctx context.Context, q Query) ([]Summary, error) {
	query, args := q.sql()
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, schema.ReadError(s.path, err)
	}
	defer rows.Close()
	summaries := []Summary{}
	for rows.Next() {
		var summary Summary
		var id int64
		if err := rows.Scan(&id, sqlite.JSON(&summary)); err != nil {
			return nil, schema.ReadError(s.path, err)
		}
		summary.ID = id
		summaries = append(summaries, summary)
	}
	slices.Reverse(summaries)
	return summaries, rows.Err()
}

// Get returns one exchange, decoded.
func (s *Store) Get(ctx context.Context, id int64) (Record, error) {
	record, err := s.load(ctx, id)
	record.Call = decode(record)
	return record, err
}

func (s *Store) load(ctx context.Context, id int64) (r Record, err error) {
	err = s.db.QueryRowContext(ctx, `
SELECT summary, request, response, request_body, response_body FROM exchanges JOIN payloads USING (id) WHERE id = ?`, id).
		Scan(sqlite.JSON(&r.Summary), sqlite.JSON(&r.Request), sqlite.JSON(&r.Response), &r.Request.Body, &r.Response.Body)
	if errors.Is(err, sql.ErrNoRows) {
		return r, fmt.Errorf("%w: %d; `crux traffic` lists those that are kept", ErrNotFound, id)
	}
	if err != nil {
		return r, schema.ReadError(s.path, err)
	}
	r.ID = id
	// Mask again, since an earlier crux, which recognised fewer secrets, may have stored the exchange.
	var none secrets
	if r.Request.Encoding == "" {
		r.Request.Body = none.maskBody(r.Request.Body)
	}
	if r.Response.Encoding == "" {
		r.Response.Body = none.maskBody(none.maskStream(r.Response.Body))
	}
	return r, nil
}
