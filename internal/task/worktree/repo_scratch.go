package worktree

import (
	"os"
	"path/filepath"
	"time"
)

// scratchDir makes a private folder for the time of one call, and sweeps up those
// that a kill has left.
func (r *Repo) scratchDir() (dir string, remove func(), err error) {
	parent := filepath.Join(r.commonDir, "crux-scratch")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", nil, err
	}
	left, _ := os.ReadDir(parent)
	for _, entry := range left {
		info, err := entry.Info()
		if err == nil && entry.IsDir() && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
	dir, err = os.MkdirTemp(parent, "")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}
