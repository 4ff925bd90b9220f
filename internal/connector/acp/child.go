package acp

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"crux/internal/proc"
	"crux/internal/redact"
	"crux/pkg/types"
)

const (
	// drainTimeout is how long to wait for more output once the child has exited.
	// A descendant that escaped could hold the pipe open forever.
	drainTimeout = 200 * time.Millisecond
	// An error quotes at most this much of the child's log.
	tailBytes = 8 << 10
	tailLines = 8
)

// child is an agent's process, together with its descendants.
type child struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	// log holds its stderr, and any text on its stdout that is not ACP.
	log tailBuffer
	// terminate ends the descendants too: real agents ignore a closed stdin, and their
	// wrappers do not pass signals on.
	terminate func()
	// exited is closed once all the processes are gone and the exit status is known.
	exited chan struct{}
}

// spawn starts a program. defaults are NAME=value entries for variables that its environment lacks.
func spawn(program Program, defaults ...string) (*child, error) {
	cmd := exec.Command(program.Path, program.Args...)
	cmd.Dir = program.Dir
	cmd.Env = program.Env
	cmd.WaitDelay = drainTimeout
	// The child's mark starts with this process's, so that whoever ends this one by its mark ends the child too.
	mark := os.Getenv(proc.MarkVariable) + "/acp-" + rand.Text()
	cmd.Env = slices.Concat(defaults, cmd.Environ(), []string{proc.MarkVariable + "=" + mark})
	// In its own session, the child can neither use this terminal nor get its Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	stdout, childEnd, err := os.Pipe() // StdoutPipe would drop output that is unread at the exit
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	c := &child{cmd: cmd, stdout: stdout, exited: make(chan struct{})}
	cmd.Stdout = childEnd
	cmd.Stderr = &c.log
	c.stdin, err = cmd.StdinPipe()
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	wait, err := proc.StartTied(cmd)
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	c.terminate = sync.OnceFunc(func() { _ = proc.Terminate(proc.Family{Root: cmd.Process.Pid, Mark: mark}) })
	go func() {
		_ = wait()
		c.terminate()
		close(c.exited)
		_ = stdout.SetReadDeadline(time.Now().Add(drainTimeout))
	}()
	return c, nil
}

// Read reads the child's stdout. After the child's exit it waits at most drainTimeout.
func (c *child) Read(p []byte) (int, error) {
	if isClosed(c.exited) {
		_ = c.stdout.SetReadDeadline(time.Now().Add(drainTimeout))
	}
	return c.stdout.Read(p)
}

// exitReason says why the child's stdout has ended.
func (c *child) exitReason() error {
	select {
	case <-c.exited:
		return fmt.Errorf("ended (%s)", c.cmd.ProcessState)
	case <-time.After(time.Second):
		return errors.New("closed its output")
	}
}

// logExcerpt returns the last lines of the log, without secrets, to be appended to an error.
func (c *child) logExcerpt() string {
	text := strings.TrimSpace(redact.Text(c.log.String(), c.cmd.Env))
	if text == "" {
		return ""
	}
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	lines = lines[max(0, len(lines)-tailLines):]
	for i, line := range lines {
		lines[i] = types.Truncate(line, 400)
	}
	return "; it last printed:\n" + strings.Join(lines, "\n")
}

// tailBuffer keeps the last bytes written to it.
type tailBuffer struct {
	mu        sync.Mutex
	data      []byte
	truncated bool
}

func (t *tailBuffer) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.truncated = t.truncated || len(t.data)+len(p) > tailBytes
	t.data = append(t.data, p[max(0, len(p)-tailBytes):]...)
	t.data = t.data[max(0, len(t.data)-tailBytes):]
	return len(p), nil
}

func (t *tailBuffer) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = nil
	t.truncated = false
}

func (t *tailBuffer) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.data)
	if t.truncated { // the first line may hold half a secret, which would not be redacted
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
