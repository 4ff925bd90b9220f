package store

import (
	"errors"
	"os"
)

// Look calls read with a store that cannot be written, for use while no supervisor
// runs. It creates and migrates nothing: without a store of today's format it does
// not call read.
func Look(path string, read func(*Store) error) error {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if version, err := Check(path); err != nil || version < len(migrations) {
		return err
	}
	reader := connect(path, "mode=ro")
	defer reader.Close()
	return read(&Store{path: path, reader: reader})
}
