package coder

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// Entry is one line of the journal.
type Entry struct {
	Kind         Kind
	Time         time.Time
	Agent        string    `json:",omitempty"`
	Account      string    `json:",omitempty"`
	Conversation string    `json:",omitempty"`
	Task         string    `json:",omitempty"`
	Text         string    `json:",omitempty"`
	Until        time.Time `json:",omitzero"`
}

// Kind is what an entry tells of. Each says what the entry's Text is.
type Kind string

// The kinds of entry.
const (
	Prompted Kind = "prompted" // the prompt of a turn on a task
	Informed Kind = "informed" // a prompt that asks for no work
	Wrote    Kind = "wrote"    // a line that is now in a file
	Resolved Kind = "resolved" // the file that had a conflict
	Struck   Kind = "struck"   // a Fault of the task's script; a limit has Until
	Refused  Kind = "refused"  // an earlier Fault that still holds for the account or the conversation
	Finished Kind = "finished" // nothing; the turn has done all that it could
	Wronged  Kind = "wronged"  // something that crux must not let happen to an agent or a gate

	GateStarted Kind = "gate started" // nothing
	GatePassed  Kind = "gate passed"  // the digest of the files
	GateFailed  Kind = "gate failed"  // why
	Spawned     Kind = "spawned"      // the id of a process that was left running
)

// Journal returns the entries so far, oldest first.
func (d Dir) Journal() (entries []Entry) {
	data, _ := os.ReadFile(d.path("journal")) // none until the first entry
	for line := range bytes.Lines(data) {
		var entry Entry
		if json.Unmarshal(line, &entry) == nil { // the last may not be whole yet
			entries = append(entries, entry)
		}
	}
	return entries
}

// record appends an entry in a single write, since many processes share the journal.
func (d Dir) record(entry Entry) {
	entry.Time = time.Now()
	file, err := os.OpenFile(d.path("journal"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(err)
	check(json.NewEncoder(file).Encode(entry))
	check(file.Close())
}

// Count returns how many entries are of a kind.
func Count(entries []Entry, kind Kind) (n int) {
	for _, entry := range entries {
		if entry.Kind == kind {
			n++
		}
	}
	return n
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "coder:", err)
		os.Exit(70)
	}
}
