package gatelog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"crux/pkg/types"
)

// List returns the runs in a task's folder, oldest first. It skips runs from before the task was
// created, which belong to an earlier task with the same id.
func List(folder string, created time.Time) []types.GateRun {
	runs := []types.GateRun{}
	for _, number := range runNumbers(folder) {
		// An unreadable record, as a full disk may leave it, is skipped.
		run, err := readRun(folder, number)
		if err == nil && !run.Started.Before(created) {
			runs = append(runs, run)
		}
	}
	return runs
}

// Read returns one of the runs that List returns, with its output.
func Read(folder string, created time.Time, number int) (types.GateRun, error) {
	run, err := readRun(folder, number)
	if errors.Is(err, os.ErrNotExist) || err == nil && run.Started.Before(created) {
		return types.GateRun{}, fmt.Errorf("the task has no run %d", number)
	}
	if err != nil {
		return types.GateRun{}, fmt.Errorf("read run %d: %w", number, err)
	}
	output, err := os.ReadFile(LogPath(folder, number))
	switch {
	case errors.Is(err, os.ErrNotExist):
		run.Missing = fmt.Sprintf("this log was removed, as a task keeps %d MiB of them", maxTaskSize>>20)
	case err != nil:
		return types.GateRun{}, err
	case run.Ended == nil && len(output) == maxRunSize:
		run.Missing = cmp.Or(run.Missing, fmt.Sprintf("only the first %d MiB are here", maxRunSize>>20))
	}
	run.Output = new(strings.ToValidUTF8(string(output), ""))
	return run, nil
}

func readRun(folder string, number int) (run types.GateRun, err error) {
	// The lock is tested first, because a writer stores the result before it releases the lock.
	running := isLocked(LogPath(folder, number))
	record, err := os.ReadFile(recordPath(folder, number))
	if err != nil {
		return run, err
	}
	err = json.Unmarshal(record, &run)
	if run.Outcome == types.GateRunning && !running {
		run.Outcome = types.GateCutOff
	}
	return run, err
}

func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// LogPath returns the file in a folder that holds the output of the run with that number.
func LogPath(folder string, number int) string {
	return filepath.Join(folder, strconv.Itoa(number)+".log")
}

func recordPath(folder string, number int) string {
	return filepath.Join(folder, strconv.Itoa(number)+".json")
}

// runNumbers returns the numbers of the runs in a folder, in order.
func runNumbers(folder string) (found []int) {
	entries, _ := os.ReadDir(folder) // a task with no runs has no folder
	for _, entry := range entries {
		stem, _, _ := strings.Cut(entry.Name(), ".")
		if number, err := strconv.Atoi(stem); err == nil {
			found = append(found, number)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
