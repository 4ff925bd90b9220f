package proc

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// inTerminal runs a script on a terminal of its own, and returns its id and the device.
func inTerminal(t *testing.T, script string) (pid int, path string) {
	t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	must(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	must(t, err)
	path = fmt.Sprint("/dev/pts/", number)
	device, err := os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	defer device.Close()
	cmd := exec.Command("sh", "-c", script)
	cmd.Stdin = device
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, cmd.Start())
	t.Cleanup(func() { _, _, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait(), master.Close() })
	return cmd.Process.Pid, path
}

func TestForegroundActivity(t *testing.T) {
	for _, c := range []struct {
		script string
		// want is the group's activity, and untraced its leader's where tracing is restricted.
		want, untraced Activity
	}{
		{"read x", Reading, Reading},
		{"exec sleep 600", Working, Working},
		{"cat; true", Reading, Working},
		{"sleep 600 | cat; true", Working, Working},
	} {
		t.Run(c.script, func(t *testing.T) {
			pid, path := inTerminal(t, c.script)
			leader := thread{dir: fmt.Sprintf("/proc/%d/task/%[1]d/", pid), tty: path}
			for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
				untraced, got := leader.waitChannelActivity(), ReadForeground(pid, path, Terminal{})
				if got == (Foreground{Group: pid, Activity: c.want}) && untraced == c.untraced {
					return
				}
				if time.Now().After(deadline) {
					t.Fatalf("got %+v, and %s untraced", got, untraced)
				}
			}
		})
	}
}
