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

// claims is a folder that records which agent has which tab of one browser, across all of a
// user's teams. It has a file for each claimed tab, which holds the path of the agent's home
// and is locked while the agent runs.
type claims struct {
	folder *os.File
}

// lockClaims locks the claims for a port. It waits while another agent is choosing a tab there.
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
	names, _ := c.folder.Readdirnames(0) // a stale claim does no harm
	for _, name := range names {
		if !slices.ContainsFunc(open, func(t target) bool { return t.ID == name }) {
			_ = os.Remove(c.path(name))
		}
	}
}

// isInUse reports whether a running agent has the tab.
func (c *claims) isInUse(tab string) bool {
	file, err := os.Open(c.path(tab))
	if err != nil {
		return false
	}
	defer file.Close()
	return tryLock(file) != nil
}

// isReserved reports whether an agent will come back to the tab when it next starts.
func (c *claims) isReserved(tab string) bool {
	home, _ := os.ReadFile(c.path(tab)) // with no claim there is no home
	for _, saved := range loadTabs(string(home)) {
		if saved.Target == tab {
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
	if err := tryLock(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if _, err := file.WriteString(home); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
