//go:build e2e

package e2e

import (
	"path/filepath"
	"runtime"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"crux/internal/project"
	"crux/internal/sandbox"
)

// dropLandlock makes the calling goroutine, and every program that it starts, see a kernel without Landlock.
func dropLandlock(t *testing.T) {
	runtime.LockOSThread() // and never unlocked, so the thread ends with the test
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the number of the call
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	must(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)))
	equal(t, errno, 0)
}

func TestAKernelThatCannotConfineIsNeverHidden(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, confinedShell+`  free: {plugin: shell, env: {PS1: "sh> "}}`)
	dropLandlock(t)
	tm.mustFail(1, "use Linux 5.19 or later, or remove `sandbox: true`", "up")
	equal(t, tm.agent("dev").Sandbox, false)
	equal(t, tm.ask("free", "echo running"), "running")
	tm.mustFail(1, "the sandbox needs Landlock", "doctor")
	tm.crux("down")

	tm.write(filepath.Join(tm.home, "task-bin", "claude"), "#!/bin/sh\n")
	tm.crux("init", "--team", "lead", "--force")
	contains(t, tm.shell("! grep sandbox .crux/config.yaml && cat .crux/config.yaml"), "git commit")
}

// BenchmarkConfine times a confined `true`, and `crux version` as the cost of starting crux at all.
func BenchmarkConfine(b *testing.B) {
	tm := newTasks(b, confinedShell)
	tm.daemon = cruxBinary
	tm.crux("up")
	box := sandbox.DirOf(project.Project(tm.root), "agent dev")
	measure := func(args ...string) func(string) time.Duration { return timed(func(string) { tm.crux(args...) }) }
	reportTimes(b, "version", 500, measure("version"))
	reportTimes(b, "confine", 500, measure("confine", box, "true"))
}
