// Package coder is a scripted model that works on tasks, and the test suite of its project.
// fakeagent and fakeacp run it with their flag -night.
//
// A task is to write a module, a line at a time. Its Script says which faults cut its turns short, and
// those leave a file half written. Like a model, the coder knows only what its conversation was told
// and what it finds in its folder. It writes all that it does to a journal, from which a test can judge.
//
// Start at Agent.Turn in turn.go. project.go has the project's files and its gate.
package coder

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// Dir is the folder that holds a night's script and its journal.
type Dir string

// Script is all that is to go wrong in a night.
type Script struct {
	// Crux is the path of the program.
	Crux  string
	Tasks map[string]Task
	// Pace is how long an agent takes for each line that it writes.
	Pace time.Duration
	// GateRuns says how the runs of the gate go, in their order. It starts over at its end.
	GateRuns []GateRun
}

// Task is the script of one task.
type Task struct {
	// Faults befall its first turns, one each, whichever agent has them.
	Faults []Fault
	// Limit is how long the fault Limit lasts.
	Limit time.Duration
	// List names a file to which the task adds a line. Two tasks with the same list conflict.
	List string
	// Parts are the tasks that its agent adds in place of doing it.
	Parts []string
	// Needs are the modules that have to be in its folder.
	Needs []string
	// LeavesServer makes its agent start a process and forget it.
	LeavesServer bool
}

// Fault is a way for a turn to end before its work is done.
type Fault string

// The faults.
const (
	Hang     Fault = "hang"
	DeafHang Fault = "hang that ignores the interrupt"
	Crash    Fault = "crash"
	Limit    Fault = "limit"    // of the agent's whole account
	TooLong  Fault = "too long" // the conversation takes no further turn
)

// GateRun is how one run of the gate goes.
type GateRun int

// The kinds of run.
const (
	Sound GateRun = iota
	Flaky         // it fails, whatever the code is
	Leaky         // it leaves a server on its port
)

// Text returns the text of the task that has an id.
func Text(id string) string { return "Write the module " + id + "." }

var textPattern = regexp.MustCompile(`Write the module ([\w-]+)\.`)

// WriteScript must be called before the first turn.
func (d Dir) WriteScript(script Script) error {
	data, err := json.Marshal(script)
	if err != nil {
		return err
	}
	return os.WriteFile(d.path("script.json"), data, 0o600)
}

func (d Dir) readScript() (script Script) {
	data, err := os.ReadFile(d.path("script.json"))
	check(err)
	check(json.Unmarshal(data, &script))
	return script
}

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }
