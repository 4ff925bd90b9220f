package proc

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
)

// watchdogScript reads the id of a process group, and kills that group if its input ends before a second line.
const watchdogScript = `read group && ! read released && kill -s KILL -- "-$group"`

// StartTied starts a command in its own process group, which is killed if this process dies first.
// Call wait in place of cmd.Wait. Only Linux has a signal for a parent's death, so a watchdog shell
// does the killing, when its pipe from this process closes.
func StartTied(cmd *exec.Cmd) (wait func() error, err error) {
	shell := exec.Command("/bin/sh", "-c", watchdogScript)
	// It has no mark and its own session, so that it is not ended with this process's family.
	shell.Dir = "/"
	shell.Env = []string{ServiceVariable + "=1"}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = !cmd.SysProcAttr.Setsid
	if err := cmd.Start(); err != nil {
		err = errors.Join(err, pipe.Close())
		_ = shell.Wait() // it has read nothing, and fails
		return nil, err
	}
	// The writes fail only if the shell was ended, with the family that it guards.
	_, _ = fmt.Fprintln(pipe, cmd.Process.Pid)
	return func() error {
		err := cmd.Wait()
		_, _ = fmt.Fprintln(pipe)
		_ = shell.Wait()
		return err
	}, nil
}
