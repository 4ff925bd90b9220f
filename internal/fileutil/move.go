package fileutil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// A move between file systems uses these suffixes: one for the copy while it is incomplete, and one
// for the original while it is being removed.
const (
	IncompleteSuffix = "~incomplete"
	supersededSuffix = "~superseded"
)

// Move moves a folder, even to another file system. If it is killed, the complete folder is in at
// least one of the two places. env is passed to Copy.
func Move(ctx context.Context, from, to string, env ...string) error {
	err := os.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := Copy(ctx, from, to, env...); err != nil {
		return err
	}
	if err := os.Rename(from, from+supersededSuffix); err != nil {
		return err
	}
	_ = RemoveTree(from + supersededSuffix) // CleanUpMoves tries again
	return nil
}

// Copy copies a folder. The copy appears complete or not at all. env is added to the environment of
// cp.
func Copy(ctx context.Context, from, to string, env ...string) error {
	partial := to + IncompleteSuffix
	if err := RemoveTree(partial); err != nil {
		return err
	}
	cp := exec.CommandContext(ctx, "cp", "-RPp", from, partial)
	cp.Env = append(os.Environ(), env...)
	out, err := cp.CombinedOutput()
	if err != nil {
		firstLine, _, _ := strings.Cut(string(out), "\n")
		return errors.Join(fmt.Errorf("%s (%w)", firstLine, err), RemoveTree(partial))
	}
	syscall.Sync() // the caller may remove the original next
	return os.Rename(partial, to)
}

// CleanUpMoves removes what a killed Move or Copy has left in dir.
func CleanUpMoves(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), IncompleteSuffix) || strings.HasSuffix(entry.Name(), supersededSuffix) {
			_ = RemoveTree(filepath.Join(dir, entry.Name())) // the next call tries again
		}
	}
}

// RemoveTree is like os.RemoveAll, but also removes read-only folders, such as Go's module cache.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	MakeTreeWritable(dir)
	return os.RemoveAll(dir)
}

// MakeTreeWritable lets the user read and write every folder in dir.
func MakeTreeWritable(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			MakeFolderWritable(path)
		}
		return nil
	})
}

// MakeFolderWritable lets the user read and write one folder, unless it belongs to another user.
func MakeFolderWritable(path string) {
	info, err := os.Lstat(path)
	if err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(path, info.Mode()|0o700) // on failure, the caller's next step reports the problem
	}
}
