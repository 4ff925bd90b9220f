package project

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"crux/internal/fileutil"
)

const lockFile = "lock"

var (
	// ErrLocked means that another process is this project's supervisor.
	ErrLocked = errors.New("another supervisor holds the project's lock")
	// errStateGone means that the state folder has left its place under its supervisor.
	errStateGone = errors.New("the project's state has been moved or deleted")
)

// heldLocks has this process's *Lock for a Project.
var heldLocks sync.Map

// Lock makes a process a project's supervisor. While it is held, the project's state and
// id stay as they were found, whatever becomes of its folder.
type Lock struct {
	project   Project
	file      *os.File
	state, id string
	// identity is as Start has stored it.
	identity identity
}

func (p Project) heldLock() *Lock {
	stored, _ := heldLocks.Load(p)
	lock, _ := stored.(*Lock)
	return lock
}

// Lock takes the project's lock until Close or the end of the process. The kernel holds
// it, so none is ever stale.
func (p Project) Lock() (*Lock, error) {
	if err := p.PrepareState(); err != nil {
		return nil, err
	}
	state := p.State()
	file, err := takeLock(state)
	if errors.Is(err, os.ErrNotExist) {
		return nil, ErrLocked // its holder has moved the state meanwhile
	} else if err != nil {
		return nil, err
	}
	lock := &Lock{project: p, file: file, state: state, id: p.ID()}
	if err := lock.Check(); err != nil {
		return nil, errors.Join(ErrLocked, file.Close())
	}
	heldLocks.Store(p, lock)
	return lock, nil
}

// Start readies the project for a team. A state or an id that is out of place moves only
// if none of its processes is left, since they hold paths. isIdle is slow, and asked only then.
func (l *Lock) Start(isIdle func() bool) error {
	p := l.project
	fileutil.CleanUpMoves(filepath.Dir(p.stateInProject()))
	id := p.unusedID(Key(string(p)), "")
	preferred := p.preferredState()
	stored := readIdentity(l.state)
	folder := fileutil.Identity(string(p))
	isOtherFolder := stored.Folder != "" && folder != "" && stored.Folder != folder
	if (id != l.id || preferred != l.state || isOtherFolder) && isIdle() {
		if isOtherFolder {
			stored.From = stored.Root
		}
		if err := l.relocate(id, preferred); err != nil {
			return err
		}
	}
	// Without it the id is that of the path, so a full disk need not stop us.
	l.identity = identity{ID: l.id, Root: p, Folder: folder, From: stored.From}
	_ = l.identity.save(l.state)
	return p.prepareRuntime()
}

// InheritedFrom returns where the state was last used if that was in another folder, or "".
// The project is then a copy, or a new one in the place of an old one.
func (l *Lock) InheritedFrom() Project { return l.identity.From }

// Own makes an inherited state the project's own.
func (l *Lock) Own() {
	l.identity.From = ""
	_ = l.identity.save(l.state) // or the next start is as careful again
}

// ProjectDeleted reports that the state is gone for good, and the team file's folder with it.
func (l *Lock) ProjectDeleted() bool {
	var stat syscall.Stat_t
	isLockDeleted := syscall.Fstat(int(l.file.Fd()), &stat) == nil && stat.Nlink == 0
	return isLockDeleted && !fileutil.Exists(filepath.Join(string(l.project), ".crux"))
}

func takeLock(state string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(state, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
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

// relocate gives the project the id and the state folder that its path calls for.
func (l *Lock) relocate(id, preferred string) error {
	if id != l.id {
		_ = os.RemoveAll(l.project.Runtime()) // nothing listens there
		l.id = id
	}
	if preferred == l.state {
		return nil
	}
	err := fileutil.Move(context.Background(), l.state, preferred)
	if !fileutil.Exists(preferred) {
		log.Printf("the state stays in %s for now: %v", l.state, err)
		return nil
	}
	l.state = preferred
	if l.Check() == nil {
		return nil
	}
	// It was copied to another disk, and has a new lock.
	file, err := takeLock(preferred)
	if err != nil {
		return err
	}
	_ = l.file.Close() // nothing unsaved is in it
	l.file = file
	return nil
}

// Check returns errStateGone if the state is no longer where it was locked.
func (l *Lock) Check() error {
	locked, err := l.file.Stat()
	if err != nil {
		return err
	}
	found, err := os.Stat(filepath.Join(l.state, lockFile))
	if errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(locked, found) {
		return fmt.Errorf("%w: %s", errStateGone, l.state)
	}
	return nil
}

// Close gives the lock up.
func (l *Lock) Close() error {
	heldLocks.CompareAndDelete(l.project, l)
	return l.file.Close()
}

// Supervisor returns the id of the other process that holds the project's lock, or 0.
func (p Project) Supervisor() (pid int) {
	file, err := os.Open(p.State(lockFile))
	if err != nil {
		return 0
	}
	defer file.Close()
	// Trying the lock could keep a new supervisor from it, so that comes last.
	if _, err := fmt.Fscan(file, &pid); err != nil {
		return 0
	}
	if pid <= 0 || pid == os.Getpid() || syscall.Kill(pid, 0) != nil {
		return 0
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return 0
	}
	return pid
}
