package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

const (
	// minABI is the first version of Landlock that lets a file move from one folder to another.
	minABI = 2
	// truncateABI is the first that can refuse truncate(2).
	truncateABI = 3
)

// folderRights are the rights to change what a folder holds. No right to read is restricted.
const folderRights = ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSRefer |
	ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSym | ll.AccessFSMakeSock | ll.AccessFSMakeFifo |
	ll.AccessFSMakeChar | ll.AccessFSMakeBlock

// devices can be written, but not removed. Chromium sets up its own sandbox through /proc.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts", "/proc"}

func sharedTemp() []string { return []string{"/tmp", "/dev/shm"} }

// Check returns why this machine cannot confine a command, with the way out, or nil if it can.
func Check() error {
	_, err := landlockABI()
	return err
}

func landlockABI() (int, error) {
	const otherwise = ", or remove `sandbox: true`"
	abi, err := ll.LandlockGetABIVersion()
	switch {
	case errors.Is(err, syscall.EOPNOTSUPP):
		return 0, errors.New("the sandbox needs Landlock, which is switched off in this kernel; add landlock to its lsm= option" + otherwise)
	case err != nil:
		return 0, fmt.Errorf("the sandbox needs Landlock, which this kernel or container does not offer (%w); use Linux 5.19 or later%s",
			err, otherwise)
	case abi < minABI:
		return 0, fmt.Errorf("the sandbox needs Landlock ABI %d, and this kernel has %d; use Linux 5.19 or later%s", minABI, abi, otherwise)
	}
	return abi, nil
}

func (s *Sandbox) exec(program string, argv []string) error {
	abi, err := landlockABI()
	if err != nil {
		return err
	}
	fileRights := landlock.AccessFSSet(ll.AccessFSWriteFile)
	if abi >= truncateABI {
		fileRights |= ll.AccessFSTruncate
	}
	rules := []landlock.Rule{landlock.PathAccess(fileRights, devices...).IgnoreIfMissing()}
	for _, path := range s.Writable {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.IsDir():
			rules = append(rules, landlock.PathAccess(fileRights|folderRights, path))
		default:
			rules = append(rules, landlock.PathAccess(fileRights, path))
		}
	}
	// BestEffort is not used, since it succeeds where it confines nothing.
	config := landlock.Config{HandledAccessFS: fileRights | folderRights}
	if err := config.RestrictPaths(rules...); err != nil {
		return err
	}
	return syscall.Exec(program, argv, os.Environ())
}
