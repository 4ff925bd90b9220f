// Package store keeps a team's messages, tasks, events and token usage in SQLite. The router writes
// through Commit (commit.go), and starts from a Snapshot (read.go). The tables are in schema.go.
package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"crux/internal/store/sqlite"
)

// File is the name of the store in a project's state folder.
const File = "crux.db"

// ErrNewer means that a later version of crux wrote the store.
var ErrNewer = sqlite.ErrNewer

var schema = sqlite.Schema{Name: "the store", Advice: "`crux reset` starts with no messages", Migrations: migrations}

// Store is one project's database. Reads may run concurrently with each other and with Commit.
type Store struct {
	path           string
	writer, reader *statements
	// writeMu is held for each use of the writer, which is a single connection.
	writeMu sync.Mutex
	// format is the latest one, except in WithReadOnly.
	format int
}

// Open opens a store, creating or migrating it as needed.
func Open(path string) (*Store, error) {
	if err := sqlite.Create(path); err != nil {
		return nil, err
	}
	// The writer's connection may change the file, so a read-only one checks it first.
	if _, err := Check(path); err != nil {
		return nil, err
	}
	// On macOS, only fullfsync takes a commit past the drive's cache.
	writer := connect(path, "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)")
	if err := schema.Migrate(writer, path); err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	conn, err := writer.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(schema.ReadError(path, err), writer.Close())
	}
	reader := connect(path, "_pragma=query_only(1)")
	reader.SetMaxOpenConns(2)
	return &Store{
		path:   path,
		writer: &statements{db: writer, preparer: conn},
		reader: &statements{db: reader, preparer: reader},
		format: len(migrations),
	}, nil
}

// Check returns a store's format, or why the store cannot be used. It changes nothing.
func Check(path string) (format int, err error) {
	db := connect(path, "mode=ro")
	defer db.Close()
	return schema.Format(db, path)
}

func connect(path, options string) *sql.DB {
	return sqlite.Connect(path, "_pragma=busy_timeout(5000)&"+options)
}

// Close closes the store.
func (s *Store) Close() error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	return errors.Join(s.reader.close(), s.writer.close())
}
