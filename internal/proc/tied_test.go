package proc

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestATiedGroupEndsWithItsParent(t *testing.T) {
	const variable = "CRUX_TEST_TIED"
	if way := os.Getenv(variable); way != "" {
		// A parent-death signal would reach the shell alone.
		cmd := exec.Command("sh", "-c", `trap '' HUP TERM; sleep 600 & echo $$ $!; wait`)
		cmd.Stdout, cmd.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: way == "session"}
		wait, err := StartTied(cmd)
		must(t, err)
		// The shell's words show that it runs, and this line that it is tied.
		fmt.Println(0, 0)
		must(t, wait())
	}
	for _, way := range []string{"group", "session"} {
		parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		parent.Env = append(os.Environ(), variable+"="+way)
		out, err := parent.StdoutPipe()
		must(t, err)
		must(t, parent.Start())
		pids := make([]int, 4)
		_, err = fmt.Fscan(bufio.NewReader(out), &pids[0], &pids[1], &pids[2], &pids[3])
		must(t, err)
		must(t, parent.Process.Kill())
		_ = parent.Wait() // it was killed
		for _, pid := range pids {
			must(t, WaitForExit(pid, time.Minute))
		}
	}
}

func TestWhatATiedCommandLeavesIsReleasedWithIt(t *testing.T) {
	cmd := exec.Command("sh", "-c", `sleep 600 >/dev/null & echo $!`)
	out, err := cmd.StdoutPipe()
	must(t, err)
	wait, err := StartTied(cmd)
	must(t, err)
	var left int
	_, err = fmt.Fscan(out, &left)
	must(t, err)
	must(t, wait())
	if !isAlive(t, left) {
		t.Error("a launcher's program was killed")
	}
	must(t, Terminate(Family{Root: left}))
	if _, err := StartTied(exec.Command("/no/such/program")); err == nil {
		t.Error("a missing program has started")
	}
}
