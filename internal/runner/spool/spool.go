// Package spool is a file to which one side appends and from which the other reads, so
// that neither needs the other to be up: an agent's hooks and its runner, for one.
package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

// Entry is one call of a hook.
type Entry struct {
	Time    time.Time `json:"time"`
	Payload string    `json:"payload"`
}

// maxPayload leaves room for the largest message with every byte escaped, and for a long reply.
const maxPayload = 16 << 20

// ReadPayload reads what an agent gives to a hook. It reads one that is too large
// to its end too, so that the agent's write does not fail.
func ReadPayload(input io.Reader) ([]byte, error) {
	payload, err := io.ReadAll(io.LimitReader(input, maxPayload+1))
	if len(payload) > maxPayload {
		_, _ = io.Copy(io.Discard, input)
		return nil, fmt.Errorf("the hook's payload is over %d MiB, and is dropped", maxPayload>>20)
	}
	return payload, err
}

// File is a spool. It goes by an open folder, and so still works once that has moved.
type File struct {
	Dir  *os.Root
	Name string
}

// Append adds an entry in one write, so that concurrent hooks do not mix.
func (f File) Append(payload []byte) error {
	line, err := json.Marshal(Entry{Time: time.Now(), Payload: string(payload)})
	if err != nil {
		return err
	}
	file, err := f.lock(os.O_APPEND|os.O_CREATE|os.O_WRONLY, syscall.LOCK_SH)
	if err != nil {
		return err
	}
	defer file.Close()
	// The first line voids an entry that a full disk cut short, even by its newline alone.
	_, err = file.Write(append(append([]byte("#\n"), line...), '\n'))
	return err
}

// lock opens the spool such that Drop does not replace it until it is closed.
func (f File) lock(flags, how int) (*os.File, error) {
	for {
		file, err := f.Dir.OpenFile(f.Name, flags, 0o600)
		if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(file.Fd()), how); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		opened, _ := file.Stat()
		current, _ := f.Dir.Stat(f.Name)
		if os.SameFile(opened, current) {
			return file, nil
		}
		_ = file.Close() // nothing was written
	}
}

// Read returns the whole entries from an offset on, and the offset after them.
// A spool that cannot be read has none: the screen is enough to go on with.
func (f File) Read(offset int64) (entries []Entry, next int64) {
	file, err := f.Dir.Open(f.Name)
	if err != nil {
		return nil, offset
	}
	defer file.Close()
	data, offset, _ := tail(file, offset)
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		var entry Entry
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, offset + int64(len(data))
}

// header starts a spool whose first entries have been dropped, with the offset of what follows it.
const (
	header     = "@%019d\n"
	headerSize = 21
)

// tail returns what the spool holds from an offset on, and the offset at which that starts.
func tail(file *os.File, offset int64) (data []byte, start int64, err error) {
	first := make([]byte, headerSize)
	_, _ = file.ReadAt(first, 0) // a short file has no header
	var dropped, skip int64
	if _, err := fmt.Sscanf(string(first), header, &dropped); err == nil {
		skip = headerSize
	}
	start = max(offset, dropped)
	position := start - dropped + skip
	info, err := file.Stat()
	if err != nil {
		return nil, start, err
	}
	data = make([]byte, max(info.Size()-position, 0))
	n, err := file.ReadAt(data, position)
	return data[:n], start, err
}

// Drop removes the entries before an offset. Offsets stay what they were, so a reader that
// keeps its own in another file loses nothing by a crash between the two writes.
func (f File) Drop(offset int64) error {
	file, err := f.lock(os.O_RDWR, syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil {
		return err
	}
	defer file.Close()
	rest, start, err := tail(file, offset)
	if err != nil {
		return err
	}
	next := File{Dir: f.Dir, Name: f.Name + ".new"}
	err = f.Dir.WriteFile(next.Name, append(fmt.Appendf(nil, header, start), rest...), 0o600)
	if err == nil && len(rest) > 0 {
		err = next.Sync() // its writer may have synced it
	}
	if err != nil {
		return err
	}
	return f.Dir.Rename(next.Name, f.Name)
}

// Sync makes what has been appended outlast a crash of the machine.
func (f File) Sync() error {
	file, err := f.Dir.OpenFile(f.Name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
