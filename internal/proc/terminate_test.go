package proc

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a script in a session of its own, and returns its id and the one
// that it prints. Its input, also on descriptor 3, ends with the test.
func start(t *testing.T, mark, script string) (root, printed int) {
	t.Helper()
	cmd := exec.Command("sh", "-c", "exec 3<&0; "+script)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), MarkVariable+"="+mark), &syscall.SysProcAttr{Setsid: true}
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	_, err = fmt.Fscanln(bufio.NewReader(out), &printed)
	must(t, err)
	return cmd.Process.Pid, printed
}

func isAlive(t *testing.T, pid int) bool {
	all, err := processes(anyProcess)
	must(t, err)
	return slices.ContainsFunc(all, func(p process) bool { return p.pid == pid })
}

func TestEnd(t *testing.T) {
	const child = `sh -c 'echo $$; read x' <&3`
	for name, c := range map[string]struct {
		script                string
		byMark, alone, spared bool
	}{
		"a child":                      {script: child + "; :"},
		"one that ignores signals":     {script: "trap '' TERM HUP; " + child + "; :"},
		"an orphan in the session":     {script: "(" + child + " &); read x"},
		"an orphan, by its mark":       {script: "(" + child + " &); read x", byMark: true},
		"a child of one that is alone": {script: child + " & read x", alone: true, spared: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mark := rand.Text()
			outsider, _ := start(t, "other-"+mark, "echo $$; read x")
			root, other := start(t, mark+"-1", c.script)
			family := Family{Root: root, RootOnly: c.alone}
			if c.byMark {
				family = Family{Mark: mark}
			}
			must(t, Terminate(family))
			if isAlive(t, root) || isAlive(t, other) != c.spared || !isAlive(t, outsider) {
				t.Fatalf("alive: root %v, its child %v, an outsider %v", isAlive(t, root), isAlive(t, other), isAlive(t, outsider))
			}
		})
	}
}

func TestEmptyFamilyHasNoMembers(t *testing.T) {
	if members, err := (Family{}).members(map[int]int64{}); err != nil || len(members) > 0 {
		t.Fatalf("got %v, %v", members, err)
	}
}

func TestListener(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	must(t, err)
	if pid, err := ListenerPID(socket); err != nil || pid != os.Getpid() {
		t.Errorf("got %d, %v", pid, err)
	}
	must(t, listener.Close())
	if pid, err := ListenerPID(socket); err == nil {
		t.Errorf("got %d for a closed socket", pid)
	}
}

func TestASharedListIsNeverOlderThanItsCaller(t *testing.T) {
	var callers sync.WaitGroup
	for range 20 {
		mark := rand.Text()
		root, _ := start(t, mark, "echo $$; read x")
		callers.Go(func() {
			if err := Terminate(Family{Mark: mark}); err != nil || isAlive(t, root) {
				t.Errorf("process %d was missed: %v", root, err)
			}
		})
	}
	callers.Wait()
}
