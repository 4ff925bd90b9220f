package browser

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"crux/internal"
)

// claims is the folder that says whose each tab of one browser is, for all of a user's teams.
// A tab's file names its owner's home, and is locked while the owner runs.
type claims struct {
	folder *os.File
}

// lockClaims waits until no other agent is choosing a tab on this port.
func lockClaims(ctx context.Context, port int) (*claims, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(cache, "crux", "tabs", strconv.Itoa(port))
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	for err = tryLock(folder); errors.Is(err, syscall.EWOULDBLOCK); err = tryLock(folder) {
		if !internal.Sleep(ctx, 10*time.Millisecond) {
			return nil, errors.Join(context.Cause(ctx), folder.Close())
		}
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return &claims{folder}, nil
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// unlock may be called more than once.
func (c *claims) unlock() { _ = c.folder.Close() }

func (c *claims) path(tab string) string { return filepath.Join(c.folder.Name(), filepath.Base(tab)) }

// prune drops the claims to tabs that have been closed.
func (c *claims) prune(open []target) {
	names, _ := c.folder.Readdirnames(0) // one that stays does no harm
	for _, name := range names {
		if !slices.ContainsFunc(open, func(t target) bool { return t.ID == name }) {
			_ = os.Remove(c.path(name))
		}
	}
}

// isInUse reports that a running agent has the tab.
func (c *claims) isInUse(tab string) bool {
	file, err := os.Open(c.path(tab))
	if err != nil {
		return false
	}
	defer file.Close()
	return tryLock(file) != nil
}

// isReserved reports that an agent will come back to the tab when it next starts.
func (c *claims) isReserved(tab string) bool {
	home, _ := os.ReadFile(c.path(tab)) // with no claim there is no home
	for _, own := range loadTabs(string(home)) {
		if own.Target == tab {
			return true
		}
	}
	return false
}

// claim marks a tab as in use until the file is closed, or the process ends.
func (c *claims) claim(tab, home string) (*os.File, error) {
	file, err := os.OpenFile(c.path(tab), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	if err = tryLock(file); err == nil {
		_, err = file.WriteString(home)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
