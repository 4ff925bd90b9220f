package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
)

// statements runs queries, and caches them so that SQLite parses each only once.
type statements struct {
	db *sql.DB
	// preparer is db, or one connection of it.
	preparer interface {
		PrepareContext(context.Context, string) (*sql.Stmt, error)
		Close() error
	}
	// prepared maps the text of a query to its *sql.Stmt.
	prepared sync.Map
}

func (s *statements) prepare(query string) (*sql.Stmt, error) {
	if known, ok := s.prepared.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := s.preparer.PrepareContext(context.Background(), query)
	if err != nil {
		return nil, err
	}
	if known, loaded := s.prepared.LoadOrStore(query, statement); loaded {
		return known.(*sql.Stmt), statement.Close()
	}
	return statement, nil
}

// exec returns the id of the row that it has inserted.
func (s *statements) exec(query string, args ...any) (id int64, err error) {
	statement, err := s.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

func (s *statements) forEachRow(query string, args []any, scan func(*sql.Rows) error) error {
	statement, err := s.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	return scanAll(rows, err, scan)
}

func (s *statements) close() (err error) {
	for _, statement := range s.prepared.Range {
		err = errors.Join(err, statement.(*sql.Stmt).Close())
	}
	_ = s.preparer.Close() // it fails only if it is closed already
	return errors.Join(err, s.db.Close())
}

// scanAll takes both results of a Query, and calls scan for each row.
func scanAll(rows *sql.Rows, err error, scan func(*sql.Rows) error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// scanRow scans the result of a query that has one row, or none.
func scanRow(into ...any) func(*sql.Rows) error {
	return func(rows *sql.Rows) error { return rows.Scan(into...) }
}

// transaction keeps its first error, and does nothing after it.
type transaction struct {
	writer *statements
	err    error
}

func (tx *transaction) exec(query string, args ...any) (id int64) {
	if tx.err == nil {
		id, tx.err = tx.writer.exec(query, args...)
	}
	return id
}

func (tx *transaction) forEachRow(query string, args []any, scan func(*sql.Rows) error) {
	if tx.err == nil {
		tx.err = tx.writer.forEachRow(query, args, scan)
	}
}

// transact runs work in a transaction. It avoids sql.Tx, which would parse BEGIN and COMMIT
// and start a goroutine each time.
func (s *Store) transact(work func(*transaction)) error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	tx := &transaction{writer: s.writer}
	tx.exec(`BEGIN IMMEDIATE`)
	if tx.err == nil {
		work(tx)
	}
	tx.exec(`COMMIT`)
	if tx.err != nil {
		_, _ = s.writer.exec(`ROLLBACK`) // SQLite may have rolled back already
		return fmt.Errorf("write to the store: %w", tx.err)
	}
	return nil
}
