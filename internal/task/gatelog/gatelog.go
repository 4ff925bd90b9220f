// Package gatelog stores the output of a task's gates, setup commands and hooks, and picks the
// excerpt that explains a failure.
//
// Each run has two files in its task's folder. N.json says what ran and how it ended. N.log has the
// output, without secrets or terminal escapes, and is locked while it is written.
//
// Start with Writer in this file. read.go reads the logs back, and excerpt.go picks the excerpt.
package gatelog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"syscall"
	"time"

	"crux/internal/project"
	"crux/internal/redact"
	"crux/pkg/types"
)

const (
	// maxRunSize limits the log of one run. Of a longer output, the log keeps the start and the
	// end.
	maxRunSize = 8 << 20
	// maxTaskSize limits all the logs of a task together. The oldest are removed first.
	maxTaskSize = 32 << 20
)

// Folder returns the folder of a task's logs.
func Folder(p project.Project, task string) string { return p.State("logs", project.Key(task)) }

// Writer receives the output of one run of a command. It is not safe for concurrent use.
type Writer struct {
	folder string
	run    types.GateRun
	lines  splitter
	picker picker

	// file is nil if no log is stored. err says why the file is incomplete.
	file *os.File
	err  error
	// total is the size of the output so far, and written is how much of it is in the file. tail
	// holds the end of the output.
	total, written int
	tail           []byte
}

// Create starts the next log in a folder. If folder is "", nothing is stored. A log that cannot be
// written causes no error, here or later, because the command must still run.
func Create(folder, name, command string) *Writer {
	mask := redact.Lines(os.Environ())
	w := &Writer{folder: folder, picker: newPicker()}
	w.lines = splitter{mask: mask, emit: w.add}
	w.run = types.GateRun{
		Name:    stripControls(name),
		Command: mask(stripControls(command)),
		Started: time.Now(),
		Outcome: types.GateRunning,
	}
	if folder != "" {
		w.err = w.open()
	}
	return w
}

func (w *Writer) open() (err error) {
	if err := os.MkdirAll(w.folder, 0o700); err != nil {
		return err
	}
	if taken := runNumbers(w.folder); len(taken) > 0 {
		w.run.Number = taken[len(taken)-1]
	}
	for err = os.ErrExist; errors.Is(err, os.ErrExist); {
		w.run.Number++
		w.file, err = os.OpenFile(LogPath(w.folder, w.run.Number), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		return err
	}
	_ = syscall.Flock(int(w.file.Fd()), syscall.LOCK_EX) // without the lock, the run appears cut off until it ends
	removeOldestLogs(w.folder)
	return w.saveRun()
}

// saveRun overwrites the run's record in place, which still works on a full disk. The record only
// grows, so it needs no truncation.
func (w *Writer) saveRun() error {
	record, err := json.Marshal(w.run)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(recordPath(w.folder, w.run.Number), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(record)
	return errors.Join(err, file.Close())
}

// Write adds to the output. It never fails.
func (w *Writer) Write(p []byte) (int, error) {
	const piece = 64 << 10
	for at := 0; at < len(p); at += piece {
		w.lines.write(p[at:min(at+piece, len(p))])
		w.writeFile()
	}
	return len(p), nil
}

func (w *Writer) add(text string) {
	w.picker.add(w.total, text)
	w.total += len(text)
	w.tail = append(w.tail, text...)
}

// writeFile writes the new output to the file, up to maxRunSize. It includes the unfinished last
// line, in case the process is killed before the line ends. The next call overwrites that line.
func (w *Writer) writeFile() {
	if w.file != nil && w.err == nil && w.written < maxRunSize {
		unwritten := string(w.tail[len(w.tail)-(w.total-w.written):]) + w.lines.unfinished()
		w.writeAt(w.written, unwritten[:min(len(unwritten), maxRunSize-w.written)])
		w.written = w.total
	}
	if len(w.tail) > maxRunSize {
		w.tail = w.tail[:copy(w.tail, w.tail[len(w.tail)-maxRunSize/2:])]
	}
}

func (w *Writer) writeAt(offset int, text string) {
	_, w.err = w.file.WriteAt([]byte(text), int64(offset))
	if w.err == nil {
		w.err = w.file.Truncate(int64(offset + len(text)))
	}
}

// End closes the log. failure is how the command ended: nil, or an error such as "exit status 1".
// After a failure, End returns the excerpt of the output, followed by the error.
func (w *Writer) End(failure error) (excerpt string) {
	w.lines.flush()
	w.writeFile()
	w.run.Ended = new(time.Now())
	w.run.Outcome = types.GatePassed
	if failure != nil {
		w.run.Outcome = types.GateFailed
		w.run.Failure = w.lines.mask(stripControls(failure.Error()))
		excerpt = strings.TrimLeft(w.picker.excerpt(w.tail, w.total)+"\n("+w.run.Failure+")", "\n")
	}
	if errors.Is(failure, context.Canceled) {
		w.run.Outcome = types.GateCutOff
	}
	if w.file != nil {
		w.close()
	}
	if w.err != nil {
		log.Printf("the log of %q is incomplete: %v", w.run.Name, w.err)
	}
	return excerpt
}

func (w *Writer) close() {
	if w.total > maxRunSize && w.err == nil {
		const gap, roomForGap = "\n[… %d bytes are left out …]\n", 64
		tail := w.tail[len(w.tail)-maxRunSize/2+roomForGap:]
		w.writeAt(maxRunSize/2, fmt.Sprintf(gap, w.total-maxRunSize/2-len(tail))+string(tail))
	}
	if w.err != nil {
		w.run.Missing = "the rest could not be written: " + w.err.Error()
	}
	w.err = errors.Join(w.err, w.saveRun(), w.file.Close())
	w.file = nil
	removeOldestLogs(w.folder)
}

// Tail returns the output with its secrets masked, or its last megabytes if it is long.
func (w *Writer) Tail() string { return string(w.tail) }
