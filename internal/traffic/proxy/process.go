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

// restartScript runs as the proxy's parent and the agent's child. It holds the socket, so
// connections just wait while it restarts a proxy that was killed. If the proxy fails by itself,
// it kills the agent, which is then restarted with a new proxy. It is a shell script so that it
// survives when someone kills every process named crux.
const restartScript = `trap : INT TERM HUP QUIT
while "$CRUX_PROGRAM" proxy; status=$?; [ $status -gt 128 ]; do export CRUX_AGAIN=1; sleep 0.1; done
[ $status = 0 ] || kill -9 $PPID`

const (
	setupVariable    = "CRUX_SETUP"
	socketDescriptor = 3
)

// spawn starts restartScript, with none of the agent's keys in its environment.
func spawn(config processConfig, socket, log *os.File, env map[string]string) error {
	encoded, err := json.Marshal(config)
	if err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", restartScript)
	cmd.Env = []string{"CRUX_PROGRAM=" + config.Executable, setupVariable + "=" + string(encoded)}
	for _, name := range []string{proc.MarkVariable, "SSL_CERT_FILE", "SSL_CERT_DIR", "TMPDIR", "GORACE"} {
		if env[name] != "" {
			cmd.Env = append(cmd.Env, name+"="+env[name])
		}
	}
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{socket}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that the pane's Ctrl-C and Ctrl-Z do not reach it
	return cmd.Start()
}

// Serve is the body of `crux proxy`. It returns once the agent has ended.
func Serve() error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	var config processConfig
	if err := json.Unmarshal([]byte(os.Getenv(setupVariable)), &config); err != nil {
		return errors.New("only crux can start a proxy; set intercept: true on an agent")
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		waitForExit(config.PID, signals)
		cancel()
	}()
	if err := serve(ctx, config); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the proxy of %s has failed, and the agent ends with it: %w", config.Agent, err)
	}
	return nil
}

func serve(ctx context.Context, config processConfig) error {
	logger := newLogger(os.Stderr, config.Agent)
	if os.Getenv("CRUX_AGAIN") != "" {
		logger.Print("it was killed, and is back")
	}
	socket := os.NewFile(socketDescriptor, "socket")
	defer socket.Close()
	listener, err := net.FileListener(socket)
	if err != nil {
		return err
	}
	p, err := newProxy(config, logger)
	if err != nil {
		return err
	}
	return p.serve(ctx, listener)
}

func newLogger(file io.Writer, agent string) *log.Logger {
	return log.New(file, agent+": proxy: ", log.LstdFlags|log.Lmsgprefix)
}

// waitForExit returns once a process has ended. A signal does not end the wait, but only makes it
// poll more often for a while: crux signals an agent and its proxy at once, and the agent may
// have a last request to make.
func waitForExit(pid int, signals <-chan os.Signal) {
	// Signal 0 cannot be the test: tmux 3.3 can leave a pane's program a zombie.
	for tick := time.Tick(2 * time.Second); ; {
		timeout := time.Millisecond
		select {
		case <-tick:
		case <-signals:
			timeout = 2 * time.Second
		}
		if proc.WaitForExit(pid, timeout) == nil {
			return
		}
	}
}
