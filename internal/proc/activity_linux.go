package proc

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// shortTimerMS is the longest timer, in milliseconds, that suggests that a program is still at work.
	// An idle Node keeps one of eight seconds.
	shortTimerMS = 2000
	// maxThreads bounds the cost of one inspection.
	maxThreads = 256
)

var activitiesByRank = []Activity{Working, Unknown, Listening, Reading}

func foregroundGroup(pid int) int {
	fields := stat(strconv.Itoa(pid))
	if len(fields) < 6 {
		return 0
	}
	group, _ := strconv.Atoi(fields[5])
	return max(group, 0)
}

// activity inspects the threads of a group's leader and of its descendants, and returns the
// strongest sign of a wait for input among them.
func activity(group int, tty string, terminal Terminal) (best Activity, timer bool) {
	best = Working
	raiseTo := func(found Activity) {
		if slices.Index(activitiesByRank, found) > slices.Index(activitiesByRank, best) {
			best = found
		}
	}
	inspected := 0
	for pids := []string{strconv.Itoa(group)}; len(pids) > 0; pids = pids[1:] {
		tasks, err := os.ReadDir("/proc/" + pids[0] + "/task")
		if err != nil && inspected == 0 {
			return Unknown, false
		}
		for _, task := range tasks {
			t := thread{dir: "/proc/" + pids[0] + "/task/" + task.Name() + "/", tty: tty, isEditing: terminal.IsLineEditing}
			raiseTo(t.activity())
			timer = timer || t.hasTimer
			inspected++
			if inspected > maxThreads {
				raiseTo(Unknown)
				return best, timer
			}
			if best == Reading {
				return best, timer
			}
			children, err := os.ReadFile(t.dir + "children")
			if err != nil {
				raiseTo(Unknown)
			}
			pids = append(pids, strings.Fields(string(children))...)
		}
	}
	return best, timer
}

// thread is a thread's folder in /proc, and the terminal that it may be waiting for.
type thread struct {
	dir, tty  string
	isEditing bool
	// hasTimer is set once the thread is found to wait in an event loop that has a timer.
	hasTimer bool
}

func (t *thread) activity() Activity {
	call, err := os.ReadFile(t.dir + "syscall")
	if err != nil {
		return t.waitChannelActivity()
	}
	fields := strings.Fields(string(call))
	if len(fields) < 7 {
		return Working // it is not in a system call
	}
	number, _ := strconv.Atoi(fields[0])
	var args [6]uint64
	for i := range args {
		args[i], _ = strconv.ParseUint(fields[i+1], 0, 64)
	}
	// Newer architectures lack these three system calls.
	isLegacy := func(call int) bool { return runtime.GOARCH == "amd64" && number == call }
	const oldPoll, oldSelect, oldEpollWait = 7, 23, 232
	first := strconv.FormatUint(args[0], 10)
	switch {
	case number == unix.SYS_READ || number == unix.SYS_READV:
		if t.isTerminal(first) {
			return Reading
		}
	case number == unix.SYS_PSELECT6 || isLegacy(oldSelect):
		return t.pollActivity(args[0], args[4] != 0, args[0] == 1 && t.isTerminal("0"))
	case number == unix.SYS_PPOLL:
		return t.pollActivity(args[1], args[2] != 0, false)
	case isLegacy(oldPoll):
		return t.pollActivity(args[1], int32(args[2]) >= 0, false)
	case number == unix.SYS_EPOLL_PWAIT || isLegacy(oldEpollWait):
		timeout := int32(args[3])
		found := t.epollActivity(first, timeout >= 0 && timeout <= shortTimerMS)
		t.hasTimer = found != Working && timeout >= 0
		return found
	case number == unix.SYS_EPOLL_PWAIT2:
		return t.epollActivity(first, args[3] != 0)
	case number == unix.SYS_RESTART_SYSCALL || number == unix.SYS_IO_URING_ENTER:
		return Unknown
	}
	return Working
}

// pollActivity classifies a wait in select or poll. Their lists of files are in the program's memory, and cannot be read.
func (t *thread) pollActivity(files uint64, timed, onlyTerminal bool) Activity {
	switch {
	case files == 0:
		return Working // a way to sleep
	case t.isEditing: // with a timeout too: Python 3.13 wakes ten times a second
		return Reading
	case onlyTerminal && !timed:
		return Reading
	}
	return Listening
}

// epollActivity classifies a wait on the epoll instance fd.
func (t *thread) epollActivity(fd string, timerDue bool) Activity {
	info, err := os.ReadFile(t.dir + "fdinfo/" + fd)
	if err != nil {
		return Unknown
	}
	terminal := false
	busy := timerDue
	for line := range strings.Lines(string(info)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "tfd:" {
			terminal = terminal || t.isTerminal(fields[1])
			busy = busy || t.isSocket(fields[1])
		}
	}
	switch {
	case !terminal:
		return Working
	case busy:
		return Listening
	}
	return Reading
}

// waitChannelActivity classifies a thread by the kernel function in which it sleeps. Where ptrace
// is restricted, as on Ubuntu, nothing else can be read.
func (t *thread) waitChannelActivity() Activity {
	channel, _ := os.ReadFile(t.dir + "wchan")
	in := func(functions ...string) bool {
		return slices.ContainsFunc(functions, func(name string) bool { return bytes.Contains(channel, []byte(name)) })
	}
	switch {
	case in("nanosleep", "do_wait", "kernel_wait", "pipe_read", "futex", "sigsuspend"):
		return Working
	case in("tty_read", "wait_woken"):
		// A read of a socket sleeps there too.
		files, err := os.ReadDir(t.dir + "fd")
		if err == nil && !slices.ContainsFunc(files, func(file os.DirEntry) bool { return t.isSocket(file.Name()) }) {
			return Reading
		}
	}
	return Unknown
}

func (t *thread) file(fd string) string {
	target, _ := os.Readlink(t.dir + "fd/" + fd)
	return target
}

func (t *thread) isTerminal(fd string) bool {
	file := t.file(fd)
	return file == t.tty || file == "/dev/tty"
}

func (t *thread) isSocket(fd string) bool { return strings.HasPrefix(t.file(fd), "socket:") }
