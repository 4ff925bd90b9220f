package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// staleLockAge is the age at which a git lock file on one of crux's refs or worktrees counts as
// left by a dead process. git does not record a lock's owner.
const staleLockAge = 3 * time.Second

// lock waits for the named lock. It is a flock, so it works between processes and is never stale.
func (r *Repo) lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		unlock, err = r.tryLock(name)
		if unlock != nil || err != nil {
			return unlock, err
		}
		if err := waitToRetry(ctx); err != nil {
			return nil, err
		}
	}
}

// tryLock is lock without waiting. It returns a nil unlock if the lock is held.
func (r *Repo) tryLock(name string) (unlock func(), err error) {
	if err := r.project.PrepareState(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(r.project.State("worktrees"), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(r.project.State("worktrees", name), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return func() { _ = file.Close() }, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, err
}

// removeStaleLocks waits for git's lock files to disappear, and removes those older than
// staleLockAge.
func removeStaleLocks(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		for info, err := os.Lstat(path); err == nil; info, err = os.Lstat(path) {
			if time.Since(info.ModTime()).Abs() > staleLockAge {
				err = os.Remove(path)
			} else {
				err = waitToRetry(ctx)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func waitToRetry(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(10 * time.Millisecond):
		return nil
	}
}
