package host

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"

	"crux/internal/runner/spool"
	"crux/pkg/types"
)

// The files in an agent's folder.
const (
	setupFile   = "host.json"
	ordersFile  = "orders"
	entriesFile = "entries"
	// The file of a long reply is named replyPrefix plus the turn's number.
	replyPrefix = "reply-"
)

// SendOrder appends an order to the spool in an agent's folder, and wakes the host's process.
func SendOrder(dir *os.Root, pid int, order Order) error {
	if err := appendJSON(spool.File{Dir: dir, Name: ordersFile}, order); err != nil {
		return err
	}
	if pid <= 1 {
		return errors.New("the connector's host has not started")
	}
	_ = syscall.Kill(pid, syscall.SIGUSR1) // if the host has died, the runner sees that from its pane
	return nil
}

// ReadEntries returns a host's entries from an offset on, and the offset after them.
func ReadEntries(dir *os.Root, offset int64) ([]Entry, int64) {
	entries, next := readJSON[Entry](spool.File{Dir: dir, Name: entriesFile}, offset)
	for _, entry := range entries {
		if entry.Ended == nil || entry.ReplyFile == "" {
			continue
		}
		var err error
		if entry.Ended.Reply, err = spool.ReadText(dir, entry.ReplyFile); err != nil {
			entry.Ended.Ending = types.EndFailed
			entry.Ended.Error = "the agent answered, but its reply is lost: " + err.Error()
		}
	}
	return entries, next
}

// DropEntries removes the entries before an offset, and the long replies of the turns up to the number ended.
func DropEntries(dir *os.Root, offset int64, ended int) error {
	if err := (spool.File{Dir: dir, Name: entriesFile}).Drop(offset); err != nil {
		return err
	}
	return removeReplies(dir, ended)
}

// ClearSpools removes the orders, entries and long replies of a host that has exited.
func ClearSpools(dir *os.Root) error {
	for _, name := range []string{ordersFile, entriesFile} {
		if err := dir.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return removeReplies(dir, math.MaxInt)
}

func removeReplies(dir *os.Root, ended int) error {
	names, err := fs.Glob(dir.FS(), replyPrefix+"*")
	for _, name := range names {
		if turn, _ := strconv.Atoi(strings.TrimPrefix(name, replyPrefix)); turn <= ended {
			err = errors.Join(err, dir.Remove(name))
		}
	}
	return err
}

func appendJSON(file spool.File, value any) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return file.Append(payload)
}

func readJSON[T any](file spool.File, offset int64) (values []T, next int64) {
	entries, next := file.Read(offset)
	for _, entry := range entries {
		var value T
		if json.Unmarshal([]byte(entry.Payload), &value) == nil {
			values = append(values, value)
		}
	}
	return values, next
}
