package proc

import (
	"io"
	"os/exec"
	"slices"
)

// Awake keeps the machine from idle sleep, where the system has a program for that.
type Awake struct {
	isOn    bool
	release io.Closer
}

// Set takes or gives up the hold. The program runs a cat that reads from this
// process, so the hold also ends when this process does.
func (a *Awake) Set(on bool) {
	if on == a.isOn {
		return
	}
	a.isOn = on
	if a.release != nil {
		_ = a.release.Close()
		a.release = nil
	}
	if !on {
		return
	}
	cmd := exec.Command(inhibitCommand[0], slices.Concat(inhibitCommand[1:], []string{"cat"})...)
	if pipe, err := cmd.StdinPipe(); err == nil && cmd.Start() == nil {
		a.release = pipe
		go func() { _ = cmd.Wait() }() // a system that refuses the hold just sleeps as before
	}
}
