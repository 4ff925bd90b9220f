package proc

import (
	"io"
	"os/exec"
	"slices"
)

// SleepInhibitor keeps the machine from idle sleep, where the system has a program for that.
type SleepInhibitor struct {
	isOn    bool
	release io.Closer
}

// Set turns the inhibitor on or off. The system's program runs a cat that reads from this
// process, so it also ends when this process does.
func (a *SleepInhibitor) Set(on bool) {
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
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return
	}
	if err := cmd.Start(); err != nil {
		return // the machine just sleeps as before
	}
	a.release = pipe
	go func() { _ = cmd.Wait() }()
}
