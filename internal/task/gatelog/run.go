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
)

// Run is one run of a gate, a set-up or a hook.
type Run struct {
	// Number counts a task's runs from 1.
	Number  int       `json:"number"`
	Name    string    `json:"name"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	// Ended is nil while it runs, and if crux was killed meanwhile.
	Ended   *time.Time `json:"ended"`
	Outcome Outcome    `json:"outcome"`
	// Failure is how it ended, such as "exit status 1".
	Failure string `json:"failure"`
	// Missing says why the output lacks a part that it does not mark itself.
	Missing string `json:"missing,omitempty"`
	// Output is set by Read.
	Output *string `json:"output,omitempty"`
}

// Outcome is what a run came to.
type Outcome string

// The outcomes.
const (
	Running Outcome = "running"
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	CutOff  Outcome = "cut_off"
)

// Result words the outcome, as in "failed after 2.1s (exit status 1)".
func (r Run) Result() string {
	switch {
	case r.Outcome == Running:
		return "is running"
	case r.Outcome == CutOff || r.Ended == nil:
		return "was cut off"
	}
	took := r.Ended.Sub(r.Started).Round(time.Millisecond)
	if took > time.Second {
		took = took.Round(100 * time.Millisecond)
	}
	if r.Outcome == Passed {
		return fmt.Sprintf("passed in %s", took)
	}
	return fmt.Sprintf("failed after %s (%s)", took, r.Failure)
}

// Text is a run that has been read: a heading, the command and the output.
func (r Run) Text() string {
	command := strings.ReplaceAll(strings.TrimSpace(r.Command), "\n", "\n> ")
	text := fmt.Sprintf("== run %d, %s: %s %s\n$ %s\n", r.Number, r.Started.Local().Format(time.DateTime), r.Name, r.Result(), command)
	if r.Output != nil && *r.Output != "" {
		text += strings.TrimSuffix(*r.Output, "\n") + "\n"
	}
	if r.Missing != "" {
		text += "[" + r.Missing + "]\n"
	}
	return text
}

// Telling returns the run that a reader wants first: the newest that failed, or else the
// newest. There must be one.
func Telling(runs []Run) Run {
	for _, run := range slices.Backward(runs) {
		if run.Outcome == Failed {
			return run
		}
	}
	return runs[len(runs)-1]
}

// List returns a folder's runs, oldest first. Those from before a task was created are an
// earlier task's with the same id, and are left out.
func List(folder string, created time.Time) []Run {
	runs := []Run{}
	for _, number := range numbers(folder) {
		// A record that a full disk left empty has nothing to show.
		if run, err := readRun(folder, number); err == nil && !run.Started.Before(created) {
			runs = append(runs, run)
		}
	}
	return runs
}

// Read returns one of the runs that List gives, with its output.
func Read(folder string, created time.Time, number int) (Run, error) {
	run, err := readRun(folder, number)
	if errors.Is(err, os.ErrNotExist) || err == nil && run.Started.Before(created) {
		return Run{}, fmt.Errorf("the task has no run %d", number)
	}
	if err != nil {
		return Run{}, fmt.Errorf("read run %d: %w", number, err)
	}
	output, err := os.ReadFile(logPath(folder, number))
	switch {
	case errors.Is(err, os.ErrNotExist):
		run.Missing = fmt.Sprintf("this log was removed, as a task keeps %d MiB of them", maxTask>>20)
	case err != nil:
		return Run{}, err
	case run.Ended == nil && len(output) == maxRun:
		run.Missing = cmp.Or(run.Missing, fmt.Sprintf("only the first %d MiB are here", maxRun>>20))
	}
	run.Output = new(strings.ToValidUTF8(string(output), ""))
	return run, nil
}

func readRun(folder string, number int) (run Run, err error) {
	// The lock comes first, since a writer stores the ending before it lets go.
	running := isLocked(logPath(folder, number))
	record, err := os.ReadFile(runPath(folder, number))
	if err != nil {
		return run, err
	}
	err = json.Unmarshal(record, &run)
	if run.Outcome == Running && !running {
		run.Outcome = CutOff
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

func logPath(folder string, number int) string {
	return filepath.Join(folder, strconv.Itoa(number)+".log")
}

func runPath(folder string, number int) string {
	return filepath.Join(folder, strconv.Itoa(number)+".json")
}

// numbers returns those of a folder's runs, in order.
func numbers(folder string) (found []int) {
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

// Path returns the file in a folder that holds the run's output.
func (r Run) Path(folder string) string { return logPath(folder, r.Number) }
