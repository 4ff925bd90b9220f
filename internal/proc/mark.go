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

// A mark is how crux knows the processes that it started, and theirs, wherever they have
// gone in the process tree. They inherit it in a variable, and in the name of an open
// file: macOS hides the environment of its own programs, such as /bin/bash.

// MarkVariable is the environment variable that holds a process's mark.
const MarkVariable = "CRUX_LAUNCH"

const (
	// markDescriptor is out of the way of scripts. From 64 on, Linux would have to
	// enlarge a process's table of files, which takes one with threads about 10 ms.
	markDescriptor = 47
	markFilePrefix = "crux-mark="
)

// OpenMark opens the empty file that stands for a mark. It is in dir, whose parent must exist.
func OpenMark(dir, mark string) (*os.File, error) {
	_ = os.Mkdir(dir, 0o700) // if it is missing, the next step says so
	return os.OpenFile(filepath.Join(dir, markFilePrefix+url.PathEscape(mark)), os.O_RDONLY|os.O_CREATE, 0o600)
}

// PassMark gives a file from OpenMark to a command that has yet to start.
func PassMark(cmd *exec.Cmd, file *os.File) {
	const firstExtra = 3
	cmd.ExtraFiles = append(make([]*os.File, markDescriptor-firstExtra), file)
}

// TakeMark gives a file from OpenMark to this process, and to whatever it starts or becomes.
func TakeMark(file *os.File) error { return unix.Dup2(int(file.Fd()), markDescriptor) }

// KeepMarkBack keeps the file that this process may have inherited from its children.
func KeepMarkBack() { syscall.CloseOnExec(markDescriptor) }

func marksOf(pid int) []string {
	marks := envValues(pid, MarkVariable)
	name := filepath.Base(openPath(pid, markDescriptor))
	if escaped, isMark := strings.CutPrefix(name, markFilePrefix); isMark {
		mark, _ := url.PathUnescape(escaped) // another's file of such a name gives no mark
		marks = append(marks, mark)
	}
	return marks
}
