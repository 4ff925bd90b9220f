package traffic

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"crux/internal/store/sqlite"
)

// File is the store's name in a project's state folder.
const File = "traffic.db"

var schema = sqlite.Schema{
	Name:   "the recorded traffic",
	Advice: "remove it to start with no traffic",
	// This makes the file shrink as exchanges are removed. It has to be set before the first table.
	BeforeMigrations: "PRAGMA auto_vacuum = FULL",
	Migrations:       migrations,
}

const defaultLimit = 200 << 20

// migrations[n] takes a store from format n to n+1. A released migration never changes.
// Payloads have a table of their own, so that a list never reads their pages.
var migrations = []string{`
CREATE TABLE exchanges (id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, summary TEXT NOT NULL);
CREATE INDEX exchanges_by_agent ON exchanges (agent);
CREATE TABLE payloads (
	id            INTEGER PRIMARY KEY REFERENCES exchanges ON DELETE CASCADE,
	request       TEXT NOT NULL,
	response      TEXT NOT NULL,
	request_body  TEXT NOT NULL,
	response_body TEXT NOT NULL
);
`}

// Store is one project's recorded traffic. Several processes may use it at once.
type Store struct {
	path  string
	limit int64
	db    *sql.DB
}

// Open opens a store, creating or migrating it as needed. Add keeps the file
// within maxBytes, or within 200 MB if that is 0.
func Open(path string, maxBytes int64) (*Store, error) {
	if err := sqlite.Create(path); err != nil {
		return nil, err
	}
	if maxBytes <= 0 {
		maxBytes = defaultLimit
	}
	// There is no write-ahead log, which would grow beside the file and keep what was cleared.
	db := sqlite.Connect(path, "_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=secure_delete(fast)&_pragma=fullfsync(1)")
	db.SetMaxOpenConns(1)
	if err := schema.Migrate(db, path); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{path: path, limit: maxBytes, db: db}, nil
}

// Close closes the store.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	if err := sqlite.Transact(ctx, s.db, work); err != nil {
		return fmt.Errorf("write %s: %w", s.path, err)
	}
	return nil
}
