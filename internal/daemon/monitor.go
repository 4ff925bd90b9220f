package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"

	"crux/internal"
	"crux/internal/proc"
	"crux/internal/project"
)

// dismissalInterval is how often a monitor looks for its dismissal during a back-off.
const dismissalInterval = 10 * time.Millisecond

// GiveUpFunc tells a person that a project's process stays down.
type GiveUpFunc func(p project.Project, settings Settings, text string)

type monitor struct {
	args []string
	// latest is the latest report of any child. It and lock are unset until the first child has started.
	latest report
	lock   *project.MonitorLock
}

// Monitor runs crux with args, and again after each crash, and returns its last exit status.
// The end of ctx stops the child, as SIGTERM does.
func Monitor(ctx context.Context, args []string, onGiveUp GiveUpFunc) int {
	m := &monitor{args: args}
	var history crashes
	var restart *Restart
	for {
		end := m.runChild(ctx, restart)
		if end.isIntended || !m.isWanted(ctx) {
			return end.status
		}
		p := m.latest.Project
		history = append(history, time.Now())
		delay, err := history.delay(time.Now())
		if err != nil {
			text := fmt.Sprintf("the %s has %v (%s), and is not started again; see %s, and run `%s`",
				p.Daemon(), err, end.cause, p.LogFile(), p.StartCommand())
			log.Print(text)
			p.SetFailure(text)
			_ = m.lock.Close() // commands wait no longer
			onGiveUp(p, m.latest.Settings, text)
			return end.status
		}
		log.Printf("the %s has crashed (%s); starting it again in %s", p.Daemon(), end.cause, delay)
		if !m.backOff(ctx, delay) {
			return end.status
		}
		restart = &Restart{Cause: end.cause, Settings: m.latest.Settings}
	}
}

func (m *monitor) isWanted(ctx context.Context) bool {
	return ctx.Err() == nil && m.lock != nil && !m.lock.IsDismissed()
}

// backOff waits, and reports whether a restart is still wanted.
func (m *monitor) backOff(ctx context.Context, delay time.Duration) bool {
	for due := time.Now().Add(delay); m.isWanted(ctx); internal.Sleep(ctx, dismissalInterval) {
		if time.Now().After(due) {
			return true
		}
	}
	return false
}

// ending is how a child has ended.
type ending struct {
	status int
	cause  string
	// isIntended is set if the child has finished, or was told to stop before it could handle that.
	isIntended bool
}

func endingOf(state *os.ProcessState) ending {
	end := ending{status: state.ExitCode(), cause: state.String(), isIntended: state.Success()}
	if wait, _ := state.Sys().(syscall.WaitStatus); wait.Signaled() {
		end.status = 128 + int(wait.Signal())
		end.isIntended = wait.Signal() == syscall.SIGTERM || wait.Signal() == syscall.SIGINT
	}
	return end
}

// runChild starts a child, and takes its reports until it has ended.
func (m *monitor) runChild(ctx context.Context, restart *Restart) ending {
	cmd, socket, err := m.startChild(ctx)
	if err != nil {
		log.Print(err)
		return ending{status: 1, cause: err.Error()}
	}
	defer socket.Close()
	// A write fails only if the child has ended, which the next read finds too.
	answers := json.NewEncoder(socket)
	_ = answers.Encode(restart)
	reports := json.NewDecoder(socket)
	for isFirst := true; ; isFirst = false {
		var next report
		if reports.Decode(&next) != nil {
			break
		}
		m.latest = next
		if isFirst {
			m.takeOver(next.Project)
		}
		_ = answers.Encode(struct{}{})
	}
	_ = cmd.Wait() // its state says how it ended
	return endingOf(cmd.ProcessState)
}

// takeOver makes this the project's monitor, since its child is the one that holds the project's lock.
func (m *monitor) takeOver(p project.Project) {
	if m.lock != nil && !m.lock.IsDismissed() {
		return
	}
	var err error
	if m.lock, err = p.LockMonitor(); err != nil {
		log.Printf("no restart will follow a crash: %v", err)
	}
}

// startChild starts the command, with a socket to this process.
func (m *monitor) startChild(ctx context.Context) (*exec.Cmd, *os.File, error) {
	own, err := proc.Executable()
	if err != nil && m.latest.Executable == "" {
		return nil, nil, err
	}
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	// macOS cannot set this flag at once. Nothing else here starts a process meanwhile.
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	ours := os.NewFile(uintptr(pair[0]), "child")
	theirs := os.NewFile(uintptr(pair[1]), "monitor")
	defer theirs.Close()

	cmd := exec.CommandContext(ctx, cmp.Or(m.latest.Executable, own), m.args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Env = append(os.Environ(), linkVariable+"=1")
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.ExtraFiles = []*os.File{theirs}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		_ = ours.Close() // it was never used
		return nil, nil, err
	}
	return cmd, ours, nil
}
