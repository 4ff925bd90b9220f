// Package project says where a project's state and sockets are, and keeps them
// private to the user.
package project

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// The variables that crux sets for an agent.
const (
	RootVariable  = "CRUX_ROOT"
	AgentVariable = "CRUX_AGENT"
	TokenVariable = "CRUX_TOKEN"
)

// ErrLocked means that another process is this project's supervisor.
var ErrLocked = errors.New("another supervisor holds the project's lock")

// Project is the absolute path of the folder that holds .crux.
type Project string

// Key turns any name into one that is short and safe in a path or a command.
func Key(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:8])
}

// State returns a path in the folder that outlives a restart of the machine.
func (p Project) State(parts ...string) string {
	return filepath.Join(string(p), ".crux", "state", filepath.Join(parts...))
}

// Home is the folder of an agent's connector, which holds its browser profile.
func (p Project) Home(agent string) string { return p.State("agents", Key(agent), "home") }

// Runtime returns a path in the folder for sockets. A socket's path is limited
// to about 100 bytes, so the folder is outside the project. It does not depend
// on the environment, which differs between a user's shells.
func (p Project) Runtime(parts ...string) string {
	return filepath.Join(runtimeBase(), Key(string(p)), filepath.Join(parts...))
}

func runtimeBase() string { return "/tmp/crux-" + strconv.Itoa(os.Getuid()) }

// Socket is where the supervisor's API listens.
func (p Project) Socket() string { return p.Runtime("api") }

// TmuxSocket is where the team's tmux server listens.
func (p Project) TmuxSocket() string { return p.Runtime("tmux") }

// Membership is the file that makes the folder a node's.
func (p Project) Membership() string { return p.State("node.json") }

// Log is the supervisor's log file.
func (p Project) Log() string { return p.State("supervisor.log") }

// Prepare creates the state and runtime folders.
func (p Project) Prepare() error {
	if err := p.PrepareState(); err != nil {
		return err
	}
	return makePrivate(runtimeBase(), p.Runtime())
}

func makePrivate(dirs ...string) error {
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if err := checkOwner(dir); err != nil {
			return err
		}
		if err := os.Chmod(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// PrepareState creates the state folder alone. A runtime folder is the sign of a team that was started.
func (p Project) PrepareState() error {
	if err := makePrivate(p.State()); err != nil {
		return err
	}
	ignore := p.State(".gitignore")
	if info, err := os.Stat(ignore); err == nil && info.Size() > 0 {
		return nil
	}
	return os.WriteFile(ignore, []byte("*\n"), 0o600)
}

// CheckRuntime refuses a runtime folder that someone else made. /tmp is shared,
// and a client must not hand its messages to another user's socket.
func CheckRuntime() error {
	if err := checkOwner(runtimeBase()); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func checkOwner(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a folder of your own; remove it, or run crux as its owner", dir)
	}
	return nil
}

// Lock makes this process the project's supervisor until it closes the file or
// ends. The kernel holds the lock, so none is ever stale.
func (p Project) Lock() (*os.File, error) {
	file, err := os.OpenFile(p.State("lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		defer file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			holder, _ := os.ReadFile(file.Name())
			return nil, fmt.Errorf("%w (process %s)", ErrLocked, strings.TrimSpace(string(holder)))
		}
		return nil, fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	// The id is only for the message above, so a full disk need not stop us.
	_, _ = fmt.Fprintf(file, "%-10d\n", os.Getpid())
	return file, nil
}
