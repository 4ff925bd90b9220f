package types

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// GateRun is one run of a gate, a set-up or a hook.
type GateRun struct {
	// Number counts a task's runs from 1.
	Number  int       `json:"number"`
	Name    string    `json:"name"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	// Ended is nil while it runs, and if crux was killed meanwhile.
	Ended   *time.Time  `json:"ended"`
	Outcome GateOutcome `json:"outcome"`
	// Failure is how it ended, such as "exit status 1".
	Failure string `json:"failure"`
	// Missing says why the output lacks a part that it does not mark itself.
	Missing string `json:"missing,omitempty"`
	// Output is set by Read.
	Output *string `json:"output,omitempty"`
}

// Result words the outcome, as in "failed after 2.1s (exit status 1)".
func (r GateRun) Result() string {
	switch {
	case r.Outcome == GateRunning:
		return "is running"
	case r.Outcome == GateCutOff || r.Ended == nil:
		return "was cut off"
	}
	took := r.Ended.Sub(r.Started).Round(time.Millisecond)
	if took > time.Second {
		took = took.Round(100 * time.Millisecond)
	}
	if r.Outcome == GatePassed {
		return fmt.Sprintf("passed in %s", took)
	}
	return fmt.Sprintf("failed after %s (%s)", took, r.Failure)
}

// Text is a run that has been read: a heading, the command and the output.
func (r GateRun) Text() string {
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

// GateOutcome is what a run came to.
type GateOutcome string

// The outcomes.
const (
	GateRunning GateOutcome = "running"
	GatePassed  GateOutcome = "passed"
	GateFailed  GateOutcome = "failed"
	GateCutOff  GateOutcome = "cut_off"
)

// MostRelevantRun returns the run that a reader wants first: the newest that failed, or else the
// newest. There must be one.
func MostRelevantRun(runs []GateRun) GateRun {
	for _, run := range slices.Backward(runs) {
		if run.Outcome == GateFailed {
			return run
		}
	}
	return runs[len(runs)-1]
}
