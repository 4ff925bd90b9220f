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
	// socket is the path of the browser's WebSocket, once it is known. It is unique to this run,
	// so a command sent there never reaches a later user of the port.
	socket string
	// exited is closed when the process has ended. Only then may state and stderr be read.
	exited chan struct{}
	state  *os.ProcessState
	stderr tailBuffer
}

// tailBuffer keeps the end of what a program prints.
type tailBuffer []byte

func (b *tailBuffer) Write(p []byte) (int, error) {
	*b = append(*b, p...)
	*b = (*b)[max(0, len(*b)-600):]
	return len(p), nil
}

func startProgram(spec Spec, port int) (*program, error) {
	p := &program{name: filepath.Base(spec.Path), mark: spec.Mark, port: port, exited: make(chan struct{})}
	cmd := exec.Command(spec.Path, spec.Args...)
	cmd.Dir = spec.Dir
	cmd.Env = spec.Env
	cmd.Stderr = &p.stderr
	cmd.WaitDelay = time.Second
	// On Linux, Chromium overwrites its environment, so an orphan could not be found by its mark.
	wait, err := proc.StartTied(cmd)
	if err != nil {
		return nil, fmt.Errorf("cannot start the browser: %w", err)
	}
	p.pid = cmd.Process.Pid
	go func() {
		_ = wait() // the status is in ProcessState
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
	lastErr := fmt.Errorf("it did not open the debug port %d; check debug_port_env_var and debug_port_format", p.port)
	deadline := time.Now().Add(launchTimeout)
	for time.Now().Before(deadline) {
		socket, isListening := browserSocket(ctx, p.port)
		if isListening {
			p.socket = socket
			found, err := findPage(ctx, p.port, match)
			if err == nil {
				return found, nil
			}
			lastErr = err
		} else if p.hasFailedToStart() {
			return address{}, fmt.Errorf("%s ended (%s) before it showed a page; if it is running already, quit it first\n%s",
				p.name, p.state, strings.TrimSpace(strings.ToValidUTF8(string(p.stderr), "")))
		}
		if !internal.Sleep(ctx, 25*time.Millisecond) {
			return address{}, context.Cause(ctx)
		}
	}
	return address{}, fmt.Errorf("%s showed no page within %s: %w", p.name, launchTimeout, lastErr)
}

// hasFailedToStart reports whether the process has exited, unless it was a launcher
// that succeeded and left the real program running.
func (p *program) hasFailedToStart() bool {
	return p.hasExited() && (!p.state.Success() || len(proc.Family{Mark: p.mark}.Members()) == 0)
}

// close ends the program, and returns once its processes are gone. It first asks it to quit,
// because the program saves its cookies then, but not when all its processes get a signal.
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
	_ = proc.Terminate(family) // anything left ends with the connector's worker process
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
