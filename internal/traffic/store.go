package traffic

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	_ "modernc.org/sqlite" // the driver
)

// File is the store's name in a project's state folder.
const File = "traffic.db"

// errNewer means that a later version of crux wrote the store.
var errNewer = errors.New("the recorded traffic is from a newer crux")

const defaultLimit = 200 << 20

// migrations[n] takes a store from version n to n+1. A released one never changes.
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
	// SQLite gives its journal the mode of this file. One that exists is not opened,
	// since closing it would drop the locks that this process holds on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	if maxBytes <= 0 {
		maxBytes = defaultLimit
	}
	// There is no write-ahead log, which would grow beside the file and keep what was cleared.
	address := url.URL{Scheme: "file", OmitHost: true, Path: path,
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=secure_delete(fast)&_pragma=fullfsync(1)"}
	db, _ := sql.Open("sqlite", address.String()) // only an unknown driver fails here
	db.SetMaxOpenConns(1)
	s := &Store{path: path, limit: maxBytes, db: db}
	if err := s.migrate(context.Background()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes the store.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) migrate(ctx context.Context) error {
	version, err := s.version(s.db.QueryRow)
	if err != nil || version == len(migrations) {
		return err
	}
	// The file then shrinks as exchanges go. This has to be set before the first table.
	if _, err := s.db.Exec("PRAGMA auto_vacuum = FULL"); err != nil {
		return fmt.Errorf("set up %s: %w", s.path, err)
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		version, err := s.version(tx.QueryRow) // another process may have been first
		for ; err == nil && version < len(migrations); version++ {
			_, err = tx.Exec(migrations[version] + fmt.Sprintf("PRAGMA user_version = %d;", version+1))
		}
		return err
	})
}

func (s *Store) version(query func(string, ...any) *sql.Row) (version int, err error) {
	if err = query("PRAGMA user_version").Scan(&version); err == nil && version < 0 {
		err = fmt.Errorf("there is no format %d", version)
	}
	if err != nil {
		return 0, s.unreadable(err)
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("%w: %s has format %d, and this crux knows up to %d; upgrade crux", errNewer, s.path, version, len(migrations))
	}
	return version, nil
}

func (s *Store) unreadable(err error) error {
	return fmt.Errorf("read %s: %w; if it is damaged, remove it to start with no traffic", s.path, err)
}

func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err == nil {
		if err = work(tx); err == nil {
			err = tx.Commit()
		}
		_ = tx.Rollback() // it is over already, unless work failed
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", s.path, err)
	}
	return nil
}
