package pane

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"crux/internal/runner"
	"crux/internal/runner/rules"
	"crux/internal/runner/spool"
)

const (
	journalVersion = 1
	// compactSize is the size from which a journal is compacted as soon as no turn is open.
	compactSize = 1 << 20
)

// journal is a file to which a runner appends each new record, on a line of its own. The
// last complete line counts, so a write that a crash or a full disk cuts short does no harm.
type journal struct {
	dir *os.Root
	// last and parts are the last record in the file, and its Parts.
	last  []byte
	parts []string
	// size is the file's length in bytes, and lines is the number of its records.
	size, lines int
	// longReport is the report whose reply is in replyFile.
	longReport *runner.Report
}

type journalLine struct {
	Version int             `json:"Version"`
	Record  json.RawMessage `json:"Record"`
	// Parts follow the first Keep of the parts so far.
	Keep int `json:"Keep,omitempty"`
	// Parts are the record's new Parts. They follow the first Keep of those in the lines before.
	Parts []string `json:"Parts,omitempty"`
}

// journalRecord is a record as it is written.
type journalRecord struct {
	rules.Record
	// LongReply says that the reply of FinalReport is in replyFile.
	LongReply bool `json:"LongReply,omitempty"`
}

// openJournal returns the journal in an agent's state folder, and its last record.
func openJournal(dir *os.Root) (*journal, rules.Record, error) {
	data, err := dir.ReadFile(journalFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, rules.Record{}, err
	}
	j := &journal{dir: dir, size: len(data)}
	var r journalRecord
	for text := range bytes.Lines(data) {
		var line journalLine
		if json.Unmarshal(text, &line) != nil || line.Keep < 0 {
			continue
		}
		if line.Version > journalVersion {
			return nil, rules.Record{}, fmt.Errorf("the journal in %s was written by a newer crux; upgrade crux", dir.Name())
		}
		j.last = line.Record
		r.Parts = append(r.Parts[:min(line.Keep, len(r.Parts))], line.Parts...)
		j.lines++
	}
	j.parts = slices.Clone(r.Parts)
	if j.last == nil {
		return j, r.Record, nil
	}
	err = json.Unmarshal(j.last, &r)
	if err == nil && r.LongReply && r.FinalReport != nil {
		j.longReport = r.FinalReport
		r.FinalReport.Reply, err = spool.ReadText(dir, replyFile)
	}
	return j, r.Record, err
}

// hasOldRecords reports whether the file holds more than the last record.
func (j *journal) hasOldRecords() bool { return j.lines > 1 }

// encode returns a record's JSON. It writes a long reply to replyFile instead, once.
func (j *journal) encode(r *rules.Record) ([]byte, error) {
	if r.FinalReport == nil || len(r.FinalReport.Reply) < spool.LongText {
		j.longReport = nil
		return json.Marshal(r)
	}
	if j.longReport != r.FinalReport {
		if err := spool.WriteText(j.dir, replyFile, r.FinalReport.Reply); err != nil {
			return nil, err
		}
		j.longReport = r.FinalReport
	}
	short := journalRecord{Record: *r, LongReply: true}
	short.FinalReport = new(*r.FinalReport)
	short.FinalReport.Reply = ""
	return json.Marshal(short)
}

// save appends the record if it has changed. Without sync, the record survives a crash of
// crux, but perhaps not a crash of the machine.
func (j *journal) save(r *rules.Record, sync bool) error {
	encoded, err := j.encode(r)
	if err != nil {
		return err
	}
	if !sync && bytes.Equal(encoded, j.last) && slices.Equal(r.Parts, j.parts) {
		return nil
	}
	if j.size > compactSize && !r.HasTurn() {
		return j.compact(r)
	}
	keep := 0
	for keep < min(len(j.parts), len(r.Parts)) && j.parts[keep] == r.Parts[keep] {
		keep++
	}
	line := journalLine{Version: journalVersion, Record: encoded, Keep: keep, Parts: r.Parts[keep:]}
	size, err := j.write(journalFile, os.O_APPEND, line, sync)
	if err != nil {
		return err
	}
	j.last = encoded
	j.parts = append(j.parts[:keep], r.Parts[keep:]...)
	j.size += size
	j.lines++
	return nil
}

// compact replaces the file with one that holds only the given record.
func (j *journal) compact(r *rules.Record) error {
	const next = journalFile + ".new"
	encoded, err := j.encode(r)
	if err != nil {
		return err
	}
	size, err := j.write(next, os.O_TRUNC, journalLine{Version: journalVersion, Record: encoded, Parts: r.Parts}, true)
	if err != nil {
		return err
	}
	if err := j.dir.Rename(next, journalFile); err != nil {
		return err
	}
	*j = journal{dir: j.dir, last: encoded, parts: slices.Clone(r.Parts), size: size, lines: 1, longReport: j.longReport}
	// After a crash of the machine, the old journal must not come back, since the files that it refers to are removed next.
	if err := j.syncDir(); err != nil {
		return err
	}
	if j.longReport == nil {
		_ = j.dir.Remove(replyFile) // there is seldom one
	}
	return nil
}

func (j *journal) syncDir() error {
	folder, err := j.dir.Open(".")
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (j *journal) write(name string, flags int, line journalLine, sync bool) (size int, err error) {
	data, err := json.Marshal(line)
	if err != nil {
		return 0, err
	}
	file, err := j.dir.OpenFile(name, flags|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	size, err = file.Write(append([]byte{'\n'}, data...))
	if err == nil && sync {
		err = file.Sync()
	}
	return size, errors.Join(err, file.Close())
}
