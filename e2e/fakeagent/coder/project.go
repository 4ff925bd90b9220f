package coder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A module has several files in the folder Source. A file is whole when it has all its lines.
const (
	Source         = "src"
	filesPerModule = 3
	linesPerFile   = 2
)

// The gate fails while the project has the file Broken, or the night's Dir has the file Outage.
const (
	Broken = Source + "/broken"
	Outage = "outage"
)

// What the gate prints when the fault is not the task's.
const (
	FlakyFailure  = "FAIL: a race in an old test"
	BrokenFailure = "FAIL: an old test is broken"
	OutageFailure = "FAIL: the database is down"
)

// Files returns the paths of a module's files.
func Files(module string) (paths []string) {
	for n := range filesPerModule {
		paths = append(paths, fmt.Sprintf("%s/%s.%d.code", Source, module, n+1))
	}
	return paths
}

// ListPath returns the path of a Task's List.
func ListPath(list string) string { return Source + "/" + list + ".list" }

// Check tests the project in a folder. It returns a digest of the files that it has tested.
func Check(folder string) (digest string, err error) {
	paths, err := filepath.Glob(filepath.Join(folder, Source, "*"))
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, path := range paths {
		name := Source + "/" + filepath.Base(path)
		lines := readLines(path)
		switch {
		case name == Broken:
			return "", errors.New(BrokenFailure)
		case strings.HasSuffix(name, ".code") && len(lines) != linesPerFile:
			return "", fmt.Errorf("FAIL: %s has %d lines", name, len(lines))
		case len(withoutMarkers(lines)) != len(lines):
			return "", fmt.Errorf("FAIL: %s has conflict markers", name)
		}
		fmt.Fprintln(hash, name, lines)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8]), nil
}

// Gate runs Check in the working folder, as a test suite that serves on $CRUX_PORT meanwhile.
func (d Dir) Gate() error {
	task := os.Getenv("CRUX_TASK")
	runs := d.readScript().GateRuns
	run := runs[d.countGateRun()%len(runs)]
	d.record(Entry{Kind: GateStarted, Task: task})
	digest, err := d.runTests(task, run)
	if err != nil {
		d.record(Entry{Kind: GateFailed, Task: task, Text: err.Error()})
		return err
	}
	d.record(Entry{Kind: GatePassed, Task: task, Text: digest})
	return nil
}

// countGateRun returns how many runs have begun before this one. No two get the same number.
func (d Dir) countGateRun() int {
	file, err := os.OpenFile(d.path("gate-runs"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(err)
	defer file.Close()
	_, err = file.WriteString(".")
	check(err)
	end, err := file.Seek(0, io.SeekCurrent)
	check(err)
	return int(end) - 1
}

func (d Dir) runTests(task string, run GateRun) (digest string, err error) {
	listener, err := listen(os.Getenv("CRUX_PORT"))
	if err != nil {
		d.record(Entry{Kind: Wronged, Task: task, Text: "the gate has no port of its own: " + err.Error()})
		return "", err
	}
	defer listener.Close()
	time.Sleep(50 * time.Millisecond) // long enough for two gates to meet
	if _, err := os.Stat(d.path(Outage)); err == nil {
		return "", errors.New(OutageFailure)
	}
	switch run {
	case Flaky:
		return "", errors.New(FlakyFailure)
	case Leaky:
		socket, err := listener.File()
		check(err)
		d.leaveServer(task, socket)
	}
	return Check(".")
}

func listen(port string) (*net.TCPListener, error) {
	number, err := strconv.Atoi(port)
	if err != nil || number == 0 {
		return nil, fmt.Errorf("CRUX_PORT is %q", port)
	}
	return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: number})
}

// leaveServer starts a process in a session of its own, which keeps the given files open.
func (d Dir) leaveServer(task string, files ...*os.File) {
	server := exec.Command("sleep", "7200")
	server.ExtraFiles = files
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	check(server.Start())
	d.record(Entry{Kind: Spawned, Task: task, Text: strconv.Itoa(server.Process.Pid)})
}

// readLines returns no lines for a file that does not exist.
func readLines(path string) (lines []string) {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

var conflictMarker = regexp.MustCompile(`^[<=>|]{7}`)

func withoutMarkers(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), conflictMarker.MatchString)
}

func appendLine(path, line string) {
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(err)
	_, err = file.WriteString(line + "\n")
	check(errors.Join(err, file.Close()))
}
