// Package store keeps a team's messages, events and holds in SQLite.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"

	_ "modernc.org/sqlite" // the driver
)

// File is the name of the store in a project's state folder.
const File = "crux.db"

// ErrNewer means that a later version of crux wrote the store.
var ErrNewer = errors.New("the store is from a newer crux")

// Store is one project's database. Reads may run beside each other and beside Commit.
type Store struct {
	path           string
	writer, reader *statements
	// writing is held for each use of the writer, which is a single connection.
	writing sync.Mutex
	format  int
}

// Open opens a store, creating or migrating it as needed.
func Open(path string) (*Store, error) {
	// SQLite gives its side files the mode of this one.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	_ = file.Close()
	version, err := Check(path)
	if err != nil {
		return nil, err
	}
	// On macOS, only fullfsync takes a commit past the drive's cache.
	writer := connect(path, "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)")
	conn, err := writer.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(unreadable(path, err), writer.Close())
	}
	reader := connect(path, "_pragma=query_only(1)")
	reader.SetMaxOpenConns(2)
	s := &Store{path: path, writer: &statements{db: writer, on: conn}, reader: &statements{db: reader, on: reader}, format: len(migrations)}
	for ; version < len(migrations) && err == nil; version++ {
		err = s.transact(func(tx *transaction) {
			_, tx.err = conn.ExecContext(context.Background(), migrations[version]+fmt.Sprintf("PRAGMA user_version = %d;", version+1))
		})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("set up %s: %w", path, err), s.Close())
	}
	return s, nil
}

// Check returns a store's version without changing it, or why it cannot be used.
func Check(path string) (version int, err error) {
	db := connect(path, "mode=ro")
	defer db.Close()
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return 0, unreadable(path, err)
	}
	if version < 0 {
		return 0, unreadable(path, fmt.Errorf("there is no format %d", version))
	}
	if version > len(migrations) {
		return version, fmt.Errorf("%w: %s has format %d, and this crux knows up to %d; upgrade crux", ErrNewer, path, version, len(migrations))
	}
	return version, nil
}

func unreadable(path string, err error) error {
	return fmt.Errorf("read %s: %w; if it is damaged, `crux reset` starts with no messages", path, err)
}

func connect(path, options string) *sql.DB {
	address := url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: "_pragma=busy_timeout(5000)&" + options}
	db, _ := sql.Open("sqlite", address.String()) // only an unknown driver fails here
	return db
}

// Close closes the store.
func (s *Store) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return errors.Join(s.reader.close(), s.writer.close())
}
