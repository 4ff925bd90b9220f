package intercept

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

// A proxy is two processes that hold the same socket. One serves, and replaces
// the other, its spare, if that dies. The spare waits for the end of a pipe from
// the first, and then takes its place. Connections made meanwhile just wait.

const (
	socketDescriptor = 3
	// respawnPause keeps a proxy that dies at once from spinning.
	respawnPause = 100 * time.Millisecond
)

// spawn starts a process that serves once the returned pipe is closed.
func spawn(s setup, socket, log *os.File, env []string) (*exec.Cmd, io.Closer, error) {
	cmd := exec.Command(s.Command[0], s.Command[1:]...)
	cmd.Env, cmd.Stderr, cmd.ExtraFiles = env, log, []*os.File{socket}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the reach of the pane's Ctrl-C and Ctrl-Z
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	_ = json.NewEncoder(pipe).Encode(s) // it fails only if the process has died, which Wait tells
	return cmd, pipe, nil
}

// Serve is the body of a proxy process. It returns once the agent has ended.
func Serve() error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	var s setup
	if err := json.NewDecoder(os.Stdin).Decode(&s); err != nil || len(s.Command) == 0 {
		return errors.New("only crux can start a proxy; set intercept: true on an agent")
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() { awaitEnd(s.PID, signals); cancel() }()
	turn := make(chan struct{})
	go func() { _, _ = io.Copy(io.Discard, os.Stdin); close(turn) }()
	select {
	case <-ctx.Done():
		return nil
	case <-turn:
	}
	if syscall.Kill(s.PID, 0) != nil {
		return nil // the one before has ended with the agent
	}
	logger := newLogger(os.Stderr, s.Agent)
	err := serve(ctx, s, logger)
	if err != nil && ctx.Err() == nil {
		// A kill is never a clean exit, so the agent is started again, with a new proxy.
		logger.Printf("ending the agent, which cannot reach its API: %v", err)
		_ = syscall.Kill(s.PID, syscall.SIGKILL)
	}
	return err
}

func newLogger(file io.Writer, agent string) *log.Logger {
	return log.New(file, agent+": proxy: ", log.LstdFlags|log.Lmsgprefix)
}

func serve(ctx context.Context, s setup, logger *log.Logger) error {
	// os/exec leaves a socket's mode alone only if it was non-blocking from the start.
	if err := syscall.SetNonblock(socketDescriptor, true); err != nil {
		return fmt.Errorf("the proxy's socket: %w", err)
	}
	socket := os.NewFile(socketDescriptor, "proxy")
	listener, err := net.FileListener(socket)
	if err != nil {
		return err
	}
	p, err := newProxy(s, logger)
	if err != nil {
		return err
	}
	go keepSpare(ctx, s, socket, logger)
	return p.serve(ctx, listener)
}

func keepSpare(ctx context.Context, s setup, socket *os.File, logger *log.Logger) {
	if s.Spare {
		time.Sleep(respawnPause)
		if ctx.Err() == nil {
			logger.Print("its process died, and the spare has taken over")
		}
	}
	s.Spare = true
	for pause := respawnPause; ctx.Err() == nil; time.Sleep(pause) {
		spare, _, err := spawn(s, socket, os.Stderr, os.Environ())
		if err == nil {
			err = spare.Wait()
		}
		if err != nil {
			logger.Printf("the spare process: %v", err)
			pause = min(2*pause, time.Minute)
		}
	}
}

// awaitEnd returns once a process has ended. A signal only makes it look closely
// for a while: crux signals a whole family at once, and an agent that is told to
// stop may have a last request to make.
func awaitEnd(pid int, signals <-chan os.Signal) {
	for tick := time.Tick(time.Second); syscall.Kill(pid, 0) == nil; {
		select {
		case <-tick:
		case <-signals:
			if proc.Await(pid, 2*time.Second) == nil {
				return
			}
		}
	}
}
