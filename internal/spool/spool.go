// Package spool is the file to which an agent's hooks append, so that they work
// whether or not the supervisor is up.
package spool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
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

// Append adds an entry in one write, so that concurrent hooks do not mix.
func Append(path string, payload []byte) error {
	line, err := json.Marshal(Entry{Time: time.Now(), Payload: string(payload)})
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	// The first line voids an entry that a full disk cut short, even by its newline alone.
	_, err = file.Write(append(append([]byte("#\n"), line...), '\n'))
	return err
}

// Read returns the whole entries from an offset on, and the offset after them.
// A spool that cannot be read has none: the screen is enough to go on with.
func Read(path string, offset int64) (entries []Entry, next int64) {
	file, err := os.Open(path)
	if err != nil {
		return nil, offset
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, offset
	}
	data, _ := io.ReadAll(file)
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		var entry Entry
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, offset + int64(len(data))
}

// Sync makes what has been appended outlast a crash of the machine.
func Sync(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
