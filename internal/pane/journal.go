package pane

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

const (
	journalVersion = 1
	// compactAt is the size at which a journal is cut down to its last record.
	compactAt = 1 << 20
)

// journal appends each new record to a file, a line each. The last whole line
// counts, so a write that a crash or a full disk cuts short does no harm.
type journal struct {
	path string
	// last and parts are what the file holds; size is how long it is.
	last  []byte
	parts []string
	size  int
}

type journalLine struct {
	Version int
	Record  json.RawMessage
	// Parts follow the first Keep of the parts so far.
	Keep  int      `json:",omitempty"`
	Parts []string `json:",omitempty"`
}

func openJournal(path string) (*journal, record, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, record{}, err
	}
	j := &journal{path: path, size: len(data)}
	var r record
	for text := range bytes.Lines(data) {
		var line journalLine
		if json.Unmarshal(text, &line) != nil || line.Keep < 0 {
			continue
		}
		if line.Version > journalVersion {
			return nil, record{}, fmt.Errorf("%s was written by a newer crux; upgrade crux", path)
		}
		j.last, r.Parts = line.Record, append(r.Parts[:min(line.Keep, len(r.Parts))], line.Parts...)
	}
	j.parts = slices.Clone(r.Parts)
	if j.last != nil {
		err := json.Unmarshal(j.last, &r)
		return j, r, err
	}
	return j, r, nil
}

// save appends the record if it has changed. Without sync it survives a crash of
// crux, but perhaps not one of the machine.
func (j *journal) save(r *record, sync bool) error {
	encoded, err := json.Marshal(r)
	if err != nil || !sync && bytes.Equal(encoded, j.last) && slices.Equal(r.Parts, j.parts) {
		return err
	}
	path, flags, keep := j.path, os.O_APPEND, 0
	for keep < min(len(j.parts), len(r.Parts)) && j.parts[keep] == r.Parts[keep] {
		keep++
	}
	compact := j.size > compactAt && r.Turn == nil
	if compact {
		path, flags, keep, sync = j.path+".new", os.O_TRUNC, 0, true
	}
	line, err := json.Marshal(journalLine{Version: journalVersion, Record: encoded, Keep: keep, Parts: r.Parts[keep:]})
	if err != nil {
		return err
	}
	if err := write(path, flags, append([]byte{'\n'}, line...), sync); err != nil {
		return err
	}
	if compact {
		if err := os.Rename(path, j.path); err != nil {
			return err
		}
		j.size = 0
	}
	j.last, j.parts, j.size = encoded, append(j.parts[:keep], r.Parts[keep:]...), j.size+len(line)
	return nil
}

func write(path string, flags int, data []byte, sync bool) error {
	file, err := os.OpenFile(path, flags|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil && sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
