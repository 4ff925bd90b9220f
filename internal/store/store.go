// Package store keeps a team's messages, events and holds in SQLite.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	_ "modernc.org/sqlite" // the driver
)

// ErrNewer means that a later version of crux wrote the store.
var ErrNewer = errors.New("the store is from a newer crux")

// migrations[n] takes a store from version n to n+1. A released one never changes.
var migrations = []string{`
CREATE TABLE messages (
	seq      INTEGER PRIMARY KEY,
	key      TEXT NOT NULL,
	sender   TEXT NOT NULL,
	address  TEXT NOT NULL,
	agent    TEXT NOT NULL,
	thread   TEXT NOT NULL,
	hops     INTEGER NOT NULL,
	type     TEXT NOT NULL,
	priority TEXT NOT NULL,
	status   TEXT NOT NULL,
	raw      INTEGER NOT NULL,
	created  INTEGER NOT NULL,
	updated  INTEGER NOT NULL,
	routing  TEXT NOT NULL,
	error    TEXT NOT NULL,
	text     TEXT NOT NULL,
	reply    TEXT NOT NULL
);
CREATE INDEX messages_by_key ON messages (key) WHERE key != '';
CREATE INDEX messages_by_thread ON messages (thread);
CREATE INDEX open_messages ON messages (seq) WHERE ` + isOpen + `;

CREATE VIRTUAL TABLE search USING fts5 (text, reply, content = messages, content_rowid = seq, tokenize = 'unicode61 remove_diacritics 2');
CREATE TRIGGER index_text AFTER INSERT ON messages BEGIN
	INSERT INTO search (rowid, text, reply) VALUES (new.seq, new.text, new.reply);
END;
CREATE TRIGGER index_reply AFTER UPDATE OF reply ON messages WHEN old.reply != new.reply BEGIN
	INSERT INTO search (search, rowid, text, reply) VALUES ('delete', old.seq, old.text, old.reply);
	INSERT INTO search (rowid, text, reply) VALUES (new.seq, new.text, new.reply);
END;

CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, event TEXT NOT NULL);
CREATE TABLE agents (name TEXT PRIMARY KEY, standing TEXT NOT NULL);
`, `
ALTER TABLE messages ADD COLUMN reply_to TEXT NOT NULL DEFAULT '';
CREATE INDEX owed_messages ON messages (seq) WHERE ` + isOwed + `;

CREATE TABLE usage (
	time        INTEGER NOT NULL,
	agent       TEXT NOT NULL,
	role        TEXT NOT NULL,
	thread      TEXT NOT NULL,
	session     TEXT NOT NULL,
	model       TEXT NOT NULL,
	input       INTEGER NOT NULL,
	output      INTEGER NOT NULL,
	cache_read  INTEGER NOT NULL,
	cache_write INTEGER NOT NULL
);
CREATE INDEX usage_by_session ON usage (session, model);
`, `
CREATE TABLE tasks (seq INTEGER PRIMARY KEY, task TEXT NOT NULL, progress TEXT NOT NULL);
`}

const isOwed = `routing ->> 'Owed'`

const isOpen = `status IN ('queued', 'delivering', 'delivered')`

// Store is one project's database. Reads may run beside each other and beside Commit.
type Store struct {
	path           string
	writer, reader *sql.DB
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
	s := &Store{
		path:   path,
		writer: connect(path, "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"),
		reader: connect(path, "_pragma=query_only(1)"),
	}
	s.writer.SetMaxOpenConns(1)
	s.reader.SetMaxOpenConns(2)
	for ; version < len(migrations) && err == nil; version++ {
		err = s.transact(func(tx *sql.Tx) error {
			_, err := tx.Exec(migrations[version] + fmt.Sprintf("PRAGMA user_version = %d;", version+1))
			return err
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
	return fmt.Errorf("read %s: %w; if it is damaged, move it away to start with no messages", path, err)
}

func connect(path, options string) *sql.DB {
	address := url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: "_pragma=busy_timeout(5000)&" + options}
	db, _ := sql.Open("sqlite", address.String()) // only an unknown driver fails here
	return db
}

// Close closes the store.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

func (s *Store) transact(work func(*sql.Tx) error) error {
	tx, err := s.writer.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already
		return err
	}
	return tx.Commit()
}
