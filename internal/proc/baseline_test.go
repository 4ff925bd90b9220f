package proc

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
)

func TestTerminateAddedSparesTheAgent(t *testing.T) {
	mark := "test/" + rand.Text()
	agent := exec.Command("sh")
	agent.Env = append(agent.Environ(), MarkVariable+"="+mark)
	agent.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, _ := agent.StdinPipe()
	output, _ := agent.StdoutPipe()
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = Terminate(Family{Mark: mark})
		_ = agent.Wait()
	})
	lines := bufio.NewReader(output)
	// Each script prints its id only once it has its files and its environment.
	start := func(format string) (pid int) {
		fmt.Fprintf(input, format+"\n", `sh -c 'echo $$; exec sleep 600'`)
		if _, err := fmt.Fscanln(lines, &pid); err != nil {
			t.Fatal(err)
		}
		return pid
	}
	spared := map[string]int{"the agent": agent.Process.Pid, "an older command": start("%s &")}
	baseline, err := TakeBaseline(agent.Process.Pid, mark)
	if err != nil {
		t.Fatal(err)
	}
	spared["a server on pipes"] = start("exec 3<&0; %s <&3 &")
	spared["a service"] = start("(" + ServiceVariable + "=1 %s &)")
	ended := map[string]int{"a job": start("%s &"), "an orphan": start("(%s &)")}
	if err := baseline.TerminateAdded(); err != nil {
		t.Fatal(err)
	}
	isRunning := func(pid int) bool { return len(Family{Root: pid, RootOnly: true}.Members()) > 0 }
	for name, pid := range spared {
		if !isRunning(pid) {
			t.Errorf("%s was ended", name)
		}
	}
	for name, pid := range ended {
		if isRunning(pid) {
			t.Errorf("%s is still running", name)
		}
	}

	// The baseline of an agent that has been replaced says nothing about the new one.
	newer := start("%s &")
	baseline.Started[baseline.Root]--
	if err := baseline.TerminateAdded(); err != nil || !isRunning(newer) {
		t.Errorf("a stale baseline has ended a process: %v", err)
	}
}
