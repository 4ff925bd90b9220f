package types

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// TeardownName is the Name of a run of the teardown command.
const TeardownName = "teardown"

// GateRun is one run of a gate, a setup or teardown command, or a git hook.
type GateRun struct {
	// Number counts a task's runs from 1.
	Number  int       `json:"number"`
	Name    string    `json:"name"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	// Ended is nil during the run, and stays nil if crux was killed during it.
	Ended   *time.Time  `json:"ended"`
	Outcome GateOutcome `json:"outcome"`
	// Failure is how a failed run ended, such as "exit status 1".
	Failure string `json:"failure"`
	// Missing says why a part of the output is missing, if the output does not say so itself.
	Missing string `json:"missing,omitempty"`
	// Output is nil unless the run's log has been read.
	Output *string `json:"output,omitempty"`
}

// Result describes the outcome, as in "failed after 2.1s (exit status 1)".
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

// Text formats a run for a person: a heading, the command and the output.
func (r GateRun) Text() string {
	command := strings.ReplaceAll(strings.TrimSpace(r.Command), "\n", "\n> ")
	started := r.Started.Local().Format(time.DateTime)
	text := fmt.Sprintf("== run %d, %s: %s %s\n$ %s\n", r.Number, started, r.Name, r.Result(), command)
	if r.Output != nil && *r.Output != "" {
		text += strings.TrimSuffix(*r.Output, "\n") + "\n"
	}
	if r.Missing != "" {
		text += "[" + r.Missing + "]\n"
	}
	return text
}

// GateOutcome is the status of a GateRun.
type GateOutcome string

// The outcomes.
const (
	GateRunning GateOutcome = "running"
	GatePassed  GateOutcome = "passed"
	GateFailed  GateOutcome = "failed"
	GateCutOff  GateOutcome = "cut_off"
)

// MostRelevantRun returns the run that a reader wants first: the newest that failed, or else the
// newest. A teardown decides nothing, so it counts only if nothing else has run. runs must not be empty.
func MostRelevantRun(runs []GateRun) GateRun {
	checks := slices.DeleteFunc(slices.Clone(runs), func(run GateRun) bool { return run.Name == TeardownName })
	if len(checks) > 0 {
		runs = checks
	}
	for _, run := range slices.Backward(runs) {
		if run.Outcome == GateFailed {
			return run
		}
	}
	return runs[len(runs)-1]
}
