package gatelog

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"crux/internal/project"
)

// removeOldestLogs removes a task's oldest logs until the rest fit in maxTaskSize. Their records
// stay, so that the runs are still listed.
func removeOldestLogs(folder string) {
	var size int64
	for _, number := range slices.Backward(runNumbers(folder)) {
		info, err := os.Stat(LogPath(folder, number))
		if err != nil {
			continue
		}
		size += info.Size()
		if size > maxTaskSize {
			_ = os.Remove(LogPath(folder, number)) // the next run tries again
		}
	}
}

// Prune removes the runs that were last written before the given time, except those of the open
// tasks.
func Prune(p project.Project, before time.Time, open []string) error {
	stays := map[string]bool{}
	for _, task := range open {
		stays[Folder(p, task)] = true
	}
	root := filepath.Dir(Folder(p, ""))
	entries, err := os.ReadDir(root)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		folder := filepath.Join(root, entry.Name())
		if !stays[folder] {
			err = errors.Join(err, pruneFolder(folder, before))
		}
	}
	return err
}

func pruneFolder(folder string, before time.Time) error {
	isRecent := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.ModTime().Before(before)
	}
	all := runNumbers(folder)
	for _, number := range all {
		output := LogPath(folder, number)
		record := recordPath(folder, number)
		if isRecent(output) || isRecent(record) {
			return nil
		}
		if err := errors.Join(os.RemoveAll(output), os.RemoveAll(record)); err != nil {
			return err
		}
	}
	if len(all) > 0 {
		_ = os.Remove(folder) // it stays if a run has just begun
	}
	return nil
}
