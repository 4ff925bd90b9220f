package proc

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"crux/internal/fileutil"
)

// pinnedPath holds the path of the copy that PinExecutable made last.
var pinnedPath atomic.Pointer[string]

// Executable returns a path that runs this program: its pinned copy, or else its own file. If an
// upgrade has removed that, it returns what the command that started this process resolves to now.
func Executable() (string, error) {
	if path := pinnedPath.Load(); path != nil && isExecutable(*path) {
		return *path, nil
	}
	path, err := os.Executable()
	if err == nil && isExecutable(path) {
		return path, nil
	}
	if current, missing := exec.LookPath(os.Args[0]); missing == nil && filepath.IsAbs(current) {
		return current, nil
	}
	return path, err
}

// PinExecutable links or copies this program into dir, where no upgrade replaces or removes it, and
// returns the path. Each version gets its own path, which stays until dir is removed. If that fails,
// as on a full disk or a noexec mount, it returns the path from Executable.
func PinExecutable(dir string) (string, error) {
	own, err := Executable()
	if err != nil {
		return "", err
	}
	if fileutil.SameFile(filepath.Dir(filepath.Dir(own)), dir) { // a monitor restarts the pinned copy
		pinnedPath.Store(&own)
		return own, nil
	}
	info, err := os.Stat(own)
	if err != nil {
		return "", err
	}
	// A copy is not synced, so one from before the machine went down is never used.
	version := fnv.New32a()
	_, _ = fmt.Fprint(version, info.Size(), info.ModTime().UnixNano(), BootID())
	path := filepath.Join(dir, fmt.Sprintf("%08x", version.Sum32()), filepath.Base(own))
	if !isExecutable(path) && (linkOrCopy(own, path) != nil || !isExecutable(path)) {
		_ = os.RemoveAll(filepath.Dir(path)) // nothing has run from it
		return own, nil
	}
	pinnedPath.Store(&path)
	return path, nil
}

func isExecutable(path string) bool { return unix.Access(path, unix.X_OK) == nil }

func linkOrCopy(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	// On macOS, a program's path may be the link by which it was started.
	from, err := filepath.EvalSymlinks(from)
	if err != nil || os.Link(from, to) == nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	part, err := os.OpenFile(to+".part", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(part, source)
	if err = cmp.Or(err, part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), to)
}
