package store

import (
	"errors"
	"os"
)

const (
	// formatWithTasks is the first format that has tasks.
	formatWithTasks = 3
	// formatWithSums is the first format that has the daily sums of usage which pruning leaves.
	formatWithSums = 4
	// formatWithTurnUsage is the first format that records usage by message.
	formatWithTurnUsage = 6
)

// WithReadOnly calls read with a store that cannot be written. Commands use it to read tasks and
// their history while no supervisor runs. It creates and migrates nothing: if there is no store,
// or the store's format has no tasks, it does not call read.
func WithReadOnly(path string, read func(*Store) error) error {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	format, err := Check(path)
	if err != nil || format < formatWithTasks {
		return err
	}
	db := connect(path, "mode=ro")
	s := &Store{path: path, reader: &statements{db: db, preparer: db}, format: format}
	return errors.Join(read(s), s.reader.close())
}
