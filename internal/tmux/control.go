package tmux

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"crux/internal/proc"
)

// ErrDisconnected means that the connection behind a Pane has ended. The pane
// may still exist: ask the Server for it again.
var ErrDisconnected = errors.New("the connection to tmux has ended")

// control is one `tmux -C` process. Requests are answered in order.
type control struct {
	cmd *exec.Cmd
	// sentinel is printed after each request, to mark the end of its reply. The number of blocks in a
	// reply varies with `if` and with errors, so only a line that no pane can guess will do.
	sentinel string
	replies  chan chan []string
	closed   chan struct{}
	watch    *watcher

	writeMu sync.Mutex
	stdin   io.Writer
}

func dial(cmd *exec.Cmd) (*control, error) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	c := &control{
		cmd: cmd, stdin: stdin, sentinel: rand.Text(), watch: newWatcher(),
		replies: make(chan chan []string, 4096), closed: make(chan struct{}),
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	// A client that outlives crux stops reading, and that freezes every pane.
	wait, err := proc.StartTied(cmd)
	if err != nil {
		return nil, err
	}
	read := make(chan struct{})
	go func() {
		defer close(read)
		c.read(stdout)
		_ = cmd.Process.Kill()
	}()
	go func() {
		// The server holds the other end of stdout, so the reader gets no EOF when
		// the client is killed. wait closes our end.
		_ = wait()
		<-read
		close(c.closed)
		c.watch.wakeAll()
	}()
	// tmux would run a command that came before the attach, and fail it.
	select {
	case <-c.watch.attached:
		return c, nil
	case <-c.closed:
		return nil, ErrDisconnected
	}
}

func (c *control) close() {
	_ = c.cmd.Process.Kill()
	<-c.closed
}

func (c *control) isAlive() bool {
	select {
	case <-c.closed:
		return false
	default:
		return true
	}
}

// run sends commands as one list, which tmux executes without a pause, and
// returns what they print. A capture-pane must be the first command of its list.
func (c *control) run(commands ...string) ([]string, error) {
	lines, err := c.roundTrip(commands)
	if err != nil {
		return nil, err
	}
	return parseReply(lines, c.watch.handleNotification)
}

// runAfter is like run, but allows one command before the capture-pane. That command must print nothing.
func (c *control) runAfter(silentCommand string, commands ...string) ([]string, error) {
	lines, err := c.roundTrip(append([]string{silentCommand}, commands...))
	if err != nil {
		return nil, err
	}
	if len(lines) > 1 && strings.HasPrefix(lines[1], "%end ") {
		lines = lines[2:] // so that captured text cannot imitate this block's end
	}
	return parseReply(lines, c.watch.handleNotification)
}

// roundTrip sends commands, and returns the raw lines of the reply.
func (c *control) roundTrip(commands []string) ([]string, error) {
	reply := make(chan []string, 1)
	c.writeMu.Lock()
	select {
	case c.replies <- reply:
		if _, err := io.WriteString(c.stdin, commandList(commands...)+"\ndisplay -p "+c.sentinel+"\n"); err != nil {
			c.close()
		}
	case <-c.closed:
	}
	c.writeMu.Unlock()
	select {
	case lines := <-reply:
		return lines, nil
	case <-c.closed:
		return nil, ErrDisconnected
	}
}

func (c *control) read(stdout io.Reader) {
	reader := bufio.NewReaderSize(stdout, 64<<10)
	var reply []string
	for {
		line, err := reader.ReadString('\n')
		if err != nil {
			return
		}
		line = line[:len(line)-1]
		switch {
		case line == c.sentinel:
			waiter := <-c.replies
			waiter <- reply
			reply = nil
		case reply != nil || isOwnBegin(line):
			reply = append(reply, line)
		case strings.HasPrefix(line, "%exit"):
			return
		default:
			c.watch.handleNotification(line)
		}
	}
}

// isOwnBegin reports whether a line starts a reply to this client, and not a block that a hook caused.
func isOwnBegin(line string) bool {
	return strings.HasPrefix(line, "%begin ") && strings.HasSuffix(line, " 1")
}

// parseReply joins the blocks of one reply, and passes on the notifications
// that came between them. Captured text is not escaped and can imitate the end
// of its own block, so the last line that could end a block is the real one.
func parseReply(lines []string, notify func(string)) (output []string, err error) {
	for i := 0; i < len(lines); i++ {
		if !isOwnBegin(lines[i]) {
			notify(lines[i])
			continue
		}
		blockID := strings.TrimPrefix(lines[i], "%begin")
		good := "%end" + blockID
		bad := "%error" + blockID
		for end, line := range slices.Backward(lines) {
			if end <= i {
				break // the sentinel's own block, still open
			}
			if line == bad {
				err = fmt.Errorf("tmux: %s", strings.Join(lines[i+1:end], "; "))
			}
			if line == good || line == bad {
				output = append(output, lines[i+1:end]...)
				i = end
				break
			}
		}
	}
	return output, err
}
