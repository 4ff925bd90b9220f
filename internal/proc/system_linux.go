package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// UTF8Locale is a locale that every installation of this system has.
const UTF8Locale = "C.UTF-8"

const (
	getTermios     = unix.TCGETS
	countUnread    = unix.TIOCINQ
	canonicalLimit = 4095
)

var inhibitCommand = []string{"systemd-inhibit", "--what=idle", "--who=crux", "--why=Agents are at work"}

// BootID identifies this boot of the machine. It is "" if the system does not say.
func BootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

// NotificationCommand returns the command that shows a desktop notification.
func NotificationCommand(title, text string) []string {
	// Notification servers read the text as markup, and notify-send as a C string.
	escaped := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(text)
	return []string{"notify-send", "--app-name=crux", "--", title, escaped}
}

// processes lists the living processes whose ids are wanted.
func processes(wanted func(pid int) bool) ([]process, error) {
	entries, err := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || !wanted(pid) {
			continue
		}
		fields := stat(entry.Name())
		if len(fields) < 20 || fields[0] == "Z" && fields[17] == "1" {
			continue // gone, or a zombie with no thread left
		}
		p := process{pid: pid}
		p.parent, _ = strconv.Atoi(fields[1])
		p.session, _ = strconv.Atoi(fields[3])
		p.started, _ = strconv.ParseInt(fields[19], 10, 64)
		all = append(all, p)
	}
	return all, err
}

// stat returns the fields of a process's stat file, from its state on; none if it has gone.
func stat(pid string) []string {
	line := readProcFile("/proc/" + pid + "/stat")
	// They follow the program's name, which may itself hold ") ".
	return strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
}

// environment returns a process's variables, each ended by a zero byte.
func environment(pid int) []byte { return readProcFile("/proc/" + strconv.Itoa(pid) + "/environ") }

// readProcFile returns what can be read of a file in /proc. Each gate ends with a look at every
// process, and os.ReadFile would make several times as many system calls for that.
func readProcFile(path string) (content []byte) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	var buffer [16 << 10]byte
	for {
		n, err := syscall.Read(fd, buffer[:])
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if n <= 0 {
			return content
		}
		content = append(content, buffer[:n]...)
	}
}

// commandLine returns the arguments of a process of this user's, each ended by a zero byte.
func commandLine(pid int) []byte {
	path := "/proc/" + strconv.Itoa(pid) + "/cmdline"
	var info syscall.Stat_t
	if syscall.Stat(path, &info) != nil || int(info.Uid) != os.Geteuid() {
		return nil
	}
	line, _ := os.ReadFile(path)
	return line
}

// openPath returns the path of the file that a process has on a descriptor, or "".
func openPath(pid, descriptor int) string {
	path, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/fd/" + strconv.Itoa(descriptor))
	return strings.TrimSuffix(path, " (deleted)")
}

func peerPID(fd int) (int, error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Pid), nil
}

// nameLimit is how much of a program's name the kernel keeps.
const nameLimit = 15

func shortName(pid int) string {
	name, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm")
	return strings.TrimSuffix(string(name), "\n")
}

// Arguments returns a process's program and its arguments, or nil.
func Arguments(pid int) []string {
	return strings.FieldsFunc(string(commandLine(pid)), func(r rune) bool { return r == 0 })
}
