//go:build e2e

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"crux/internal/api"
	"crux/pkg/types"
)

// smallDisk is a folder for a project. In a long run by a user who may mount, it is
// a real file system that can be filled.
type smallDisk struct {
	dir  string
	real bool
}

// newSmallDisk mounts in a namespace of the calling thread, so the mount cannot outlive
// the test. Only this goroutine, and the programs that it starts, see it.
func newSmallDisk(t *testing.T) smallDisk {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	if *soakMessages < longRun {
		return smallDisk{dir: dir} // a thread's end would kill the programs that other tests have started from it
	}
	runtime.LockOSThread() // for good: the thread ends with the goroutine
	if unix.Unshare(unix.CLONE_NEWNS) != nil || unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") != nil ||
		unix.Mount("soak", dir, "tmpfs", 0, "size=128m,mode=700") != nil {
		t.Log("this user may not mount, so a limit on the supervisor's file size stands in for a full disk")
		return smallDisk{dir: dir}
	}
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return smallDisk{dir: dir, real: true}
}

// fillDisk returns once the store has refused a write.
func (s *soak) fillDisk(supervisor int) (mend func()) {
	if s.disk.real {
		filler, err := os.Create(filepath.Join(s.disk.dir, "filler"))
		must(s, err)
		for block := make([]byte, 1<<20); !errors.Is(err, unix.ENOSPC); {
			must(s, err)
			_, err = filler.Write(block)
		}
		must(s, filler.Close())
		mend = func() { must(s, os.Remove(filler.Name())) }
	} else {
		must(s, limitFiles(supervisor, 0))
		mend = func() { _ = limitFiles(supervisor, unix.RLIM_INFINITY) } // it may have been killed since
	}
	// SQLite has room in its own files. Decisions use that up, and go to no agent.
	for size := 256 << 10; size > 0; {
		if _, err := api.RecordDecision.Do(s.Context(), s.client, types.SendRequest{Text: strings.Repeat(".", size)}); notStored(err) {
			size /= 16
		} else {
			must(s, err)
		}
	}
	return mend
}
