package traffic

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// WithStore calls use with the store at path. If there is none, use gets an empty store in a temporary
// folder, so that reading leaves no file in the project.
func WithStore(path string, use func(*Store) error) error {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		dir, err := os.MkdirTemp("", "crux-traffic-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		path = filepath.Join(dir, File)
	}
	store, err := Open(path, 0)
	if err != nil {
		return err
	}
	defer store.Close()
	return use(store)
}

// WriteHARFile is WriteHAR to a file that only the user can read. It returns the number of exchanges.
func (s *Store) WriteHARFile(ctx context.Context, path string, query Query, version string) (written int, err error) {
	err = replaceFile(path, func(w io.Writer) (err error) {
		written, err = s.WriteHAR(ctx, w, query, version)
		return err
	})
	return written, err
}

// replaceFile replaces a file once the new one is complete. It writes a pipe or a device in place.
func replaceFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".crux-*.har")
	if err != nil {
		return errors.Unwrap(err) // without the temporary name
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
