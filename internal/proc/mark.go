package proc

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A mark is a string by which crux finds the processes that it started, and their descendants,
// wherever they are in the process tree. They inherit it in an environment variable, and also in the
// name of an open file, since macOS hides the environment of its own programs, such as /bin/bash.

// MarkVariable is the environment variable that holds a process's mark.
const MarkVariable = "CRUX_LAUNCH"

const (
	// markDescriptor is higher than the descriptors that scripts use. From 64 on, Linux would have
	// to enlarge a process's table of files, which takes about 10 ms if the process has threads.
	markDescriptor = 47
	markFilePrefix = "crux-mark="
)

// OpenMark opens the empty file that stands for a mark. It is in dir, whose parent must exist.
func OpenMark(dir, mark string) (*os.File, error) {
	_ = os.Mkdir(dir, 0o700) // if it is missing, the next step says so
	file, err := os.OpenFile(filepath.Join(dir, markFilePrefix+url.PathEscape(mark)), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil || file.Fd() != markDescriptor {
		return file, err
	}
	// On that descriptor it would mark every child of this process, from its fork until its exec.
	defer file.Close()
	return OpenMark(dir, mark)
}

// PassMark gives a file from OpenMark to a command that has yet to start.
func PassMark(cmd *exec.Cmd, file *os.File) {
	const firstExtra = 3
	cmd.ExtraFiles = append(make([]*os.File, markDescriptor-firstExtra), file)
}

// SetOwnMark gives a file from OpenMark to this process, and to whatever it starts or execs.
func SetOwnMark(file *os.File) error { return unix.Dup2(int(file.Fd()), markDescriptor) }

// CloseMarkOnExec keeps this process's children from inheriting its mark file.
func CloseMarkOnExec() { syscall.CloseOnExec(markDescriptor) }

func marksOf(pid int) []string {
	marks := envValues(pid, MarkVariable)
	name := filepath.Base(openPath(pid, markDescriptor))
	if escaped, isMark := strings.CutPrefix(name, markFilePrefix); isMark {
		mark, _ := url.PathUnescape(escaped) // a malformed name gives an empty mark
		marks = append(marks, mark)
	}
	return marks
}
