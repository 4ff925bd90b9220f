package proc

import (
	"bytes"
	"sync"
	"time"
)

type process struct {
	pid, parent, session int
	// started is the start time, which tells a process from a later one with the same id.
	started int64
	// marks returns its marks, which are read on first use.
	marks func() []string
}

// table caches the latest list of processes. A team's agents all end at once, and a
// list for each would cost the square of their number.
var table struct {
	sync.Mutex
	begun time.Time
	all   []process
	err   error
}

// livingProcesses returns a list whose reading began after the call. Concurrent callers share it, so do not change it.
func livingProcesses() ([]process, error) {
	asked := time.Now()
	table.Lock()
	defer table.Unlock()
	if !table.begun.After(asked) {
		table.begun = time.Now()
		table.all, table.err = processes(anyProcess)
		for i, p := range table.all {
			table.all[i].marks = sync.OnceValue(func() []string { return marksOf(p.pid) })
		}
	}
	return table.all, table.err
}

func anyProcess(int) bool { return true }

// envValues returns the values of a variable in a process's environment.
func envValues(pid int, name string) (found []string) {
	for entry := range bytes.SplitSeq(environment(pid), []byte{0}) {
		if value, ok := bytes.CutPrefix(entry, []byte(name+"=")); ok {
			found = append(found, string(value))
		}
	}
	return found
}
