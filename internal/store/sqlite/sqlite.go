// Package sqlite has what crux's two databases, the message store and the recorded traffic,
// share: it opens a file, checks its format, and migrates it. Start with Schema.
package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"

	_ "modernc.org/sqlite" // the driver
)

// ErrNewer means that a later version of crux wrote the file.
var ErrNewer = errors.New("from a newer crux")

// Schema describes one kind of database. A file's format is the number of migrations that it has had.
type Schema struct {
	// Name is what errors call the database, and Advice tells the user what to do about a damaged file.
	Name, Advice string
	// BeforeMigrations is SQL that cannot run in the migrations' transaction. It may be empty.
	BeforeMigrations string
	// Migrations[n] takes a file from format n to n+1. A released migration never changes.
	Migrations []string
}

// Create makes an empty file that only the user can read, unless the file exists.
// SQLite gives its journal and its log the same mode.
func Create(path string) error {
	// An existing file is not opened, since closing it would drop the locks that this process holds on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Connect returns a handle on a file without reading it. The options are the driver's, as a URL query.
// A transaction takes the write lock as it begins.
func Connect(path, options string) *sql.DB {
	address := url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: "_txlock=immediate&" + options}
	db, _ := sql.Open("sqlite", address.String()) // only an unknown driver fails here
	return db
}

// Querier is a *sql.DB or a *sql.Tx.
type Querier interface {
	QueryRow(query string, args ...any) *sql.Row
}

// Format returns the format of the file at path, which db has open. It fails if the file is
// damaged or from a newer crux.
func (s Schema) Format(db Querier, path string) (int, error) {
	var format int
	if err := db.QueryRow("PRAGMA user_version").Scan(&format); err != nil {
		return 0, s.ReadError(path, err)
	}
	if format < 0 {
		return 0, s.ReadError(path, fmt.Errorf("there is no format %d", format))
	}
	if format > len(s.Migrations) {
		return 0, fmt.Errorf("%s is %w: %s has format %d, and this crux knows up to %d; upgrade crux",
			s.Name, ErrNewer, path, format, len(s.Migrations))
	}
	return format, nil
}

// Migrate brings the file at path, which db has open, to the latest format in one transaction.
// It writes nothing to a file that Format refuses.
func (s Schema) Migrate(db *sql.DB, path string) error {
	format, err := s.Format(db, path)
	if err != nil || format == len(s.Migrations) {
		return err
	}
	if err := s.runMigrations(db, path); err != nil {
		return fmt.Errorf("set up %s: %w", path, err)
	}
	return nil
}

func (s Schema) runMigrations(db *sql.DB, path string) error {
	if _, err := db.Exec(s.BeforeMigrations); err != nil {
		return err
	}
	return Transact(context.Background(), db, func(tx *sql.Tx) error {
		format, err := s.Format(tx, path) // another process may have migrated it in the meantime
		if err != nil {
			return err
		}
		for ; format < len(s.Migrations); format++ {
			if _, err := tx.Exec(s.Migrations[format] + fmt.Sprintf("PRAGMA user_version = %d;", format+1)); err != nil {
				return err
			}
		}
		return nil
	})
}

// ReadError adds the path and the schema's advice to the error of a read. It returns nil for nil.
func (s Schema) ReadError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("read %s: %w; if it is damaged, %s", path, err, s.Advice)
}

// Transact runs work in a transaction, and commits it unless work fails.
func Transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// JSON returns a destination for Scan that decodes a column of JSON into value.
func JSON(value any) sql.Scanner { return jsonColumn{value} }

type jsonColumn struct{ value any }

func (c jsonColumn) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), c.value)
}
