package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp/remote"

	"crux/internal"
	"crux/internal/proc"
)

// closeTimeout is how long a program may take to save its state and end.
const closeTimeout = 3 * time.Second

// program is a browser or an application that crux started.
type program struct {
	name, mark string
	pid, port  int
	// socket is the path of this run's own socket, once it is known. No later user of the port has it.
	socket string
	// exited is closed when the process has ended, and state and said are set.
	exited chan struct{}
	state  *os.ProcessState
	stderr tailBuffer
}

// tailBuffer keeps the end of what a program prints.
type tailBuffer []byte

func (w *tailBuffer) Write(p []byte) (int, error) {
	*w = append(*w, p...)
	*w = (*w)[max(0, len(*w)-600):]
	return len(p), nil
}

func startProgram(spec Spec, port int) (*program, error) {
	p := &program{name: filepath.Base(spec.Path), mark: spec.Mark, port: port, exited: make(chan struct{})}
	cmd := exec.Command(spec.Path, spec.Args...)
	cmd.Dir = spec.Dir
	cmd.Env = spec.Env
	cmd.Stderr = &p.stderr
	cmd.WaitDelay = time.Second
	// On Linux Chromium overwrites its environment, so that its mark would not find an orphan.
	wait, err := proc.StartTied(cmd)
	if err != nil {
		return nil, fmt.Errorf("cannot start the browser: %w", err)
	}
	p.pid = cmd.Process.Pid
	go func() {
		_ = wait() // ProcessState tells
		p.state = cmd.ProcessState
		close(p.exited)
	}()
	return p, nil
}

func (p *program) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// awaitPage waits for the debug port to open, and then for the page.
func (p *program) awaitPage(ctx context.Context, match string) (address, error) {
	missing := fmt.Errorf("it did not open the debug port %d; check debug_port_env_var and debug_port_format", p.port)
	for deadline := time.Now().Add(launchTimeout); time.Now().Before(deadline); {
		if p.listens(ctx) {
			var found address
			found, missing = findPage(ctx, p.port, match)
			if missing == nil {
				return found, nil
			}
		} else if p.hasExited() && (!p.state.Success() || len(proc.Family{Mark: p.mark}.Members()) == 0) { // a launcher may leave the program behind
			return address{}, fmt.Errorf("%s ended (%s) before it showed a page; if it is running already, quit it first\n%s",
				p.name, p.state, strings.TrimSpace(strings.ToValidUTF8(string(p.stderr), "")))
		}
		if !internal.Sleep(ctx, 25*time.Millisecond) {
			return address{}, context.Cause(ctx)
		}
	}
	return address{}, fmt.Errorf("%s showed no page within %s: %w", p.name, launchTimeout, missing)
}

func (p *program) listens(ctx context.Context) bool {
	socket, answers := browserSocket(ctx, p.port)
	if answers {
		p.socket = socket
	}
	return answers
}

// close asks the program to quit, which saves its cookies: a signal to all its
// processes does not. It returns once they are gone.
func (p *program) close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if p.socket != "" {
		p.quit(ctx)
	}
	family := proc.Family{Mark: p.mark}
	if !p.hasExited() {
		family.Root = p.pid
	}
	_ = proc.End(family) // what is left ends with the worker
}

func (p *program) quit(ctx context.Context) {
	conn, err := remote.DialContext(ctx, "ws://"+hostPort(p.port)+p.socket)
	if err != nil {
		return
	}
	defer conn.Close()
	if conn.Write(ctx, &cdproto.Message{ID: 1, Method: browser.CommandClose}) == nil {
		select {
		case <-p.exited:
		case <-ctx.Done():
		}
	}
}
