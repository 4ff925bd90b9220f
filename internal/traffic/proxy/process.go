package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"crux/internal/proc"
)

// keeper is the proxy's parent and the agent's child. It holds the socket, so
// that connections just wait while it replaces a proxy that was killed. If the
// proxy fails by itself, it kills the agent, which is then restarted with a new
// one. It is a shell so that it outlives a kill of all that is named crux.
const keeper = `trap : INT TERM HUP QUIT
while "$CRUX_PROGRAM" proxy; status=$?; [ $status -gt 128 ]; do export CRUX_AGAIN=1; sleep 0.1; done
[ $status = 0 ] || kill -9 $PPID`

const (
	setupVariable    = "CRUX_SETUP"
	socketDescriptor = 3
)

// spawn starts the keeper, with none of the agent's keys in its environment.
func spawn(s setup, socket, log *os.File, env map[string]string) error {
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", keeper)
	cmd.Env = []string{"CRUX_PROGRAM=" + s.Executable, setupVariable + "=" + string(encoded)}
	for _, name := range []string{proc.MarkVariable, "SSL_CERT_FILE", "SSL_CERT_DIR", "TMPDIR", "GORACE"} {
		if env[name] != "" {
			cmd.Env = append(cmd.Env, name+"="+env[name])
		}
	}
	cmd.Stderr, cmd.ExtraFiles = log, []*os.File{socket}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the reach of the pane's Ctrl-C and Ctrl-Z
	return cmd.Start()
}

// Serve is the body of `crux proxy`. It returns once the agent has ended.
func Serve() error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	var s setup
	if err := json.Unmarshal([]byte(os.Getenv(setupVariable)), &s); err != nil {
		return errors.New("only crux can start a proxy; set intercept: true on an agent")
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() { awaitEnd(s.PID, signals); cancel() }()
	if err := serve(ctx, s); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the proxy of %s has failed, and the agent ends with it: %w", s.Agent, err)
	}
	return nil
}

func serve(ctx context.Context, s setup) error {
	logger := newLogger(os.Stderr, s.Agent)
	if os.Getenv("CRUX_AGAIN") != "" {
		logger.Print("it was killed, and is back")
	}
	socket := os.NewFile(socketDescriptor, "socket")
	defer socket.Close()
	listener, err := net.FileListener(socket)
	if err != nil {
		return err
	}
	p, err := newProxy(s, logger)
	if err != nil {
		return err
	}
	return p.serve(ctx, listener)
}

func newLogger(file io.Writer, agent string) *log.Logger {
	return log.New(file, agent+": proxy: ", log.LstdFlags|log.Lmsgprefix)
}

// awaitEnd returns once a process has ended. A signal only makes it look closely
// for a while: crux signals a whole family at once, and an agent that is told to
// stop may have a last request to make.
func awaitEnd(pid int, signals <-chan os.Signal) {
	// Signal 0 would not do: tmux 3.3 can leave a pane's program a zombie.
	for tick := time.Tick(2 * time.Second); ; {
		patience := time.Millisecond
		select {
		case <-tick:
		case <-signals:
			patience = 2 * time.Second
		}
		if proc.Await(pid, patience) == nil {
			return
		}
	}
}
