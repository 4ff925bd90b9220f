package store

import (
	"errors"
	"os"
)

// The first formats with the tasks and with the sums that pruning leaves.
const formatWithTasks, formatWithSums = 3, 4

// Look calls read with a store that cannot be written, for the tasks and their past while no
// supervisor runs. It creates and migrates nothing: without a store, or with one from
// before there were tasks, it does not call read.
func Look(path string, read func(*Store) error) error {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	version, err := Check(path)
	if err != nil || version < formatWithTasks {
		return err
	}
	db := connect(path, "mode=ro")
	s := &Store{path: path, reader: &statements{db: db, on: db}, format: version}
	return errors.Join(read(s), s.reader.close())
}
