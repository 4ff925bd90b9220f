// Package spool is a file to which one process appends entries and from which another reads
// them, so that neither needs the other to be running. An agent's hooks write to its runner
// through a spool, and a runner and a connector's host write to each other through two.
//
// Start reading at File.Append and File.Read.
package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// Entry is one appended payload, and the time at which it was appended.
type Entry struct {
	Time    time.Time `json:"time"`
	Payload string    `json:"payload"`
}

// File is a spool. It is named relative to an open folder, so it still works if that folder is moved.
type File struct {
	Dir  *os.Root
	Name string
}

// Append adds an entry with a single write, so that concurrent writers do not mix.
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
	// The "#" makes the previous entry invalid if a full disk cut it short, even by only its newline.
	_, err = file.Write(append(append([]byte("#\n"), line...), '\n'))
	return err
}

// lock opens and locks the spool, so that Drop does not replace it until it is closed.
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

// Read returns the complete entries from an offset on, and the offset after them.
// A spool that cannot be read has none: a runner can still go by the screen.
func (f File) Read(offset int64) (entries []Entry, next int64) {
	file, err := f.Dir.Open(f.Name)
	if err != nil {
		return nil, offset
	}
	defer file.Close()
	data, offset, _ := readFrom(file, offset)
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		var entry Entry
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, offset + int64(len(data))
}

// header is the first line of a spool whose first entries have been dropped. It gives the offset of what follows.
const (
	header     = "@%019d\n"
	headerSize = 21
)

// readFrom returns what the spool holds from an offset on, and the offset at which that starts.
func readFrom(file *os.File, offset int64) (data []byte, start int64, err error) {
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

// Drop removes the entries before an offset. Offsets do not change, so a reader that saves
// its offset in another file loses nothing by a crash between the two writes.
func (f File) Drop(offset int64) error {
	file, err := f.lock(os.O_RDWR, syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil {
		return err
	}
	defer file.Close()
	rest, start, err := readFrom(file, offset)
	if err != nil {
		return err
	}
	next := File{Dir: f.Dir, Name: f.Name + ".new"}
	err = f.Dir.WriteFile(next.Name, append(fmt.Appendf(nil, header, start), rest...), 0o600)
	if err == nil && len(rest) > 0 {
		err = next.Sync() // their writer may have synced the remaining entries
	}
	if err != nil {
		return err
	}
	return f.Dir.Rename(next.Name, f.Name)
}

// Sync makes the appended entries survive a crash of the machine.
func (f File) Sync() error {
	file, err := f.Dir.OpenFile(f.Name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
