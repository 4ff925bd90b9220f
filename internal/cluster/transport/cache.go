package transport

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	// maxKeptSize limits the files that are kept after they were read. The two sides repeat
	// their open messages and replies whenever they reconnect, and those need not cross again.
	maxKeptSize = 64 << 20
	// maxFileAge is how long any other file waits for the rest of its bytes, or to be read.
	maxFileAge = 24 * time.Hour
)

// cache is the folder of the files that the other side has sent, whole or in part. Each is named by
// the digest of its whole content. It outlasts the process, and so does a transfer's progress.
type cache struct {
	dir string

	mu sync.Mutex
	// kept lists the files that have been read since they were last sent, oldest first.
	kept    []keptFile
	sweptAt time.Time
}

type keptFile struct {
	name string
	size int64
}

func openCache(dir string) *cache {
	c := &cache{dir: dir}
	c.sweep()
	return c
}

func (c *cache) path(name string) (string, error) {
	if digest, err := hex.DecodeString(name); err != nil || len(digest) != sha256.Size {
		return "", fmt.Errorf("%q is no file's digest", name)
	}
	return filepath.Join(c.dir, name), nil
}

// put appends a chunk to its file if it belongs at the end, and returns the file's size.
func (c *cache) put(next chunk) (size int64, err error) {
	path, err := c.path(next.file)
	if err != nil {
		return 0, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sweep()
	c.unlist(next.file) // it is about to be read again
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	size, err = file.Seek(0, io.SeekEnd)
	if err == nil && size == next.offset {
		_, err = file.Write(next.data)
		size += int64(len(next.data))
	}
	return size, errors.Join(err, file.Close(), os.Chtimes(path, time.Time{}, time.Now()))
}

// read copies a file to a writer. If the file is missing or damaged, it returns ErrDown, as sending it again will help.
func (c *cache) read(name string, to io.Writer) error {
	path, err := c.path(name)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return wrapDown(err)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(to, hash), file)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unlist(name)
	if hex.EncodeToString(hash.Sum(nil)) != name {
		c.remove(name)
		return wrapDown(fmt.Errorf("%s is damaged", path))
	}
	if size > maxKeptSize {
		c.remove(name)
		return nil
	}
	c.kept = append(c.kept, keptFile{name, size})
	c.trim(maxKeptSize)
	return nil
}

// close removes the files that have been read.
func (c *cache) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trim(0)
}

// The caller of each method below holds mu.

func (c *cache) unlist(name string) {
	c.kept = slices.DeleteFunc(c.kept, func(file keptFile) bool { return file.name == name })
}

// trim removes the oldest kept files, until the others take no more than limit.
func (c *cache) trim(limit int64) {
	const blockSize = 4 << 10
	var total int64
	for i, file := range slices.Backward(c.kept) {
		total += max(file.size, blockSize)
		if total > limit {
			c.remove(file.name)
			c.kept = slices.Delete(c.kept, i, i+1)
		}
	}
}

// sweep removes the files that nobody has come back for. It looks at most once an hour.
func (c *cache) sweep() {
	if time.Since(c.sweptAt) < time.Hour {
		return
	}
	c.sweptAt = time.Now()
	entries, _ := os.ReadDir(c.dir) // there is no folder before the first transfer
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxFileAge {
			c.remove(entry.Name())
		}
	}
}

func (c *cache) remove(name string) {
	_ = os.Remove(filepath.Join(c.dir, name)) // if this fails, sweep tries again
}
