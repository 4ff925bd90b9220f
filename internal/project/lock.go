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
	// errStateGone means that the state folder was moved or deleted while its supervisor ran.
	errStateGone = errors.New("the project's state has been moved or deleted")
)

// heldLocks maps each Project that this process has locked to its *Lock.
var heldLocks sync.Map

// Lock makes a process the supervisor of a project. While it is held, the project's state path and
// id are fixed, even if its folder is moved.
type Lock struct {
	project   Project
	file      *os.File
	state, id string
	// identity is what Start has stored.
	identity identity
}

func (p Project) heldLock() *Lock {
	stored, _ := heldLocks.Load(p)
	lock, _ := stored.(*Lock)
	return lock
}

// Lock takes the project's lock, until Close or the end of the process. It is a flock, so it is
// never stale.
func (p Project) Lock() (*Lock, error) {
	if err := p.PrepareState(); err != nil {
		return nil, err
	}
	state := p.State()
	file, err := takeLock(state)
	if errors.Is(err, os.ErrNotExist) {
		return nil, ErrLocked // the lock's holder has just moved the state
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

// Start prepares the project for a team. If the state folder or the id no longer fits the project's
// path, Start changes it, but only if no process of the project is running, because those hold the
// old paths. isIdle reports that; it is slow, so it is only called in this case.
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
	// Without a stored identity the id comes from the path, so a full disk need not prevent the
	// start.
	l.identity = identity{ID: l.id, Root: p, Folder: folder, From: stored.From}
	_ = l.identity.save(l.state)
	return p.prepareRuntime()
}

// InheritedFrom returns the other folder in which the state was last used, or "". If there is one,
// the project is a copy, or a new project in the place of an old one.
func (l *Lock) InheritedFrom() Project { return l.identity.From }

// ClearInherited records that an inherited state now belongs to this project.
func (l *Lock) ClearInherited() {
	l.identity.From = ""
	_ = l.identity.save(l.state) // on failure, the next start treats the state as inherited again
}

// IsProjectDeleted reports whether both the state and the project's .crux folder have been deleted.
func (l *Lock) IsProjectDeleted() bool {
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
	// The process id is only informative, so a full disk need not prevent the lock.
	_, _ = fmt.Fprintf(file, "%-10d\n", os.Getpid())
	return file, nil
}

// relocate gives the project a new id, and moves its state to the preferred folder.
func (l *Lock) relocate(id, preferred string) error {
	if id != l.id {
		_ = l.project.RemoveRuntime() // nothing listens there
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
	// The state was copied to another disk, so the lock file is a new one.
	file, err := takeLock(preferred)
	if err != nil {
		return err
	}
	_ = l.file.Close() // it holds no data that matters
	l.file = file
	return nil
}

// Check returns an error if the state is no longer where it was locked.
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

// Close releases the lock.
func (l *Lock) Close() error {
	heldLocks.CompareAndDelete(l.project, l)
	return l.file.Close()
}

// SupervisorPID returns the id of the other process that holds the project's lock, or 0.
func (p Project) SupervisorPID() (pid int) {
	file, err := os.Open(p.State(lockFile))
	if err != nil {
		return 0
	}
	defer file.Close()
	// Testing the lock could make a starting supervisor fail to take it, so that is done last.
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
