//go:build e2e

package main

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"crux/internal/proc"
	"crux/internal/project"
)

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"exits":            notNegatable(checkExitStatus),
	"fields":           notNegatable(checkFields),
	"cut-short":        notNegatable(interruptAt),
	"nothing-left":     notNegatable(checkNothingLeft),
	"crash-supervisor": notNegatable(crashSupervisor),
	"kill-process":     notNegatable(killProcess),
	"newer-store":      notNegatable(markStoreNewer),
	"exchange":         notNegatable(recordExchange),
	"private":          notNegatable(checkPrivate),
}

func notNegatable(run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		run(ts, args)
	}
}

// `exits STATUS PROGRAM ARG...` is exec, for a program that ends with that status.
func checkExitStatus(ts *testscript.TestScript, args []string) {
	expectStatus(ts, args[0], ts.Exec(args[1], args[2:]...))
}

func expectStatus(ts *testscript.TestScript, want string, err error) {
	status := 0
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != want {
		ts.Fatalf("exit status %d (%v), want %s", status, err, want)
	}
}

// `fields PATH KEY...` checks that the object at a path such as agents.0, in the
// first line of stdout, has the keys. The path of the whole is a dot.
func checkFields(ts *testscript.TestScript, args []string) {
	var value any
	line, _, _ := strings.Cut(ts.ReadFile("stdout"), "\n")
	ts.Check(json.Unmarshal([]byte(line), &value))
	for step := range strings.FieldsFuncSeq(args[0], func(r rune) bool { return r == '.' }) {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else {
			value = object[step]
		}
	}
	object, _ := value.(map[string]any)
	for _, key := range args[1:] {
		if _, ok := object[key]; !ok {
			ts.Fatalf("%s has no %q: %v", args[0], key, value)
		}
	}
}

// `cut-short HOW PATTERN ARG...` runs crux until a line matches, and expects it to
// fail once it meets HOW: ctrl-c, hangup or closed-pipe.
func interruptAt(ts *testscript.TestScript, args []string) {
	cmd := exec.Command(ts.MkAbs(ts.Getenv("WORK")+"/.tools/crux"), args[2:]...)
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "GORACE"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = ts.MkAbs("."), ts.Stderr(), &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	found := false
	for lines := bufio.NewScanner(out); !found && lines.Scan(); {
		found = regexp.MustCompile(args[1]).Match(lines.Bytes())
	}
	if signal, ok := map[string]syscall.Signal{"ctrl-c": syscall.SIGINT, "hangup": syscall.SIGHUP}[args[0]]; ok && found {
		ts.Check(syscall.Kill(-cmd.Process.Pid, signal)) // a terminal signals the whole group
		_, _ = io.Copy(io.Discard, out)
	}
	ts.Check(out.Close())
	expectStatus(ts, "1", cmd.Wait())
	if !found {
		ts.Fatalf("no line matched %s", args[1])
	}
}

// `nothing-left` checks that no temporary folder, runtime folder or process of the
// session remains, after it has used tmux.
func checkNothingLeft(ts *testscript.TestScript, _ []string) {
	if left, _ := filepath.Glob(ts.Getenv("TMPDIR") + "/*"); len(left) > 0 {
		ts.Fatalf("left behind: %v", left)
	}
	traces := []string{ts.Getenv("WORK") + "/"}
	for socket := range strings.FieldsSeq(ts.ReadFile(ts.Getenv("WORK") + "/.tools/sockets")) {
		if _, err := os.Stat(filepath.Dir(socket)); err == nil {
			ts.Fatalf("left behind: %s", filepath.Dir(socket))
		}
		traces = append(traces, socket)
	}
	for _, line := range commandLines(ts) {
		if slices.ContainsFunc(traces, func(trace string) bool { return strings.Contains(line, trace) }) {
			ts.Fatalf("still running: %q", line)
		}
	}
}

// commandLines prefers /proc, since a small Linux image has no ps.
func commandLines(ts *testscript.TestScript) (lines []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	if len(files) == 0 {
		out, err := exec.Command("ps", "-Aww", "-o", "args=").Output()
		ts.Check(err)
		return strings.Split(string(out), "\n")
	}
	for _, file := range files {
		line, _ := os.ReadFile(file) // it may have ended since
		lines = append(lines, string(line))
	}
	return lines
}

// `crash-supervisor` kills the supervisor of the project in the current folder, which stays down.
func crashSupervisor(ts *testscript.TestScript, _ []string) {
	p := project.Project(ts.MkAbs("."))
	pid, err := proc.ListenerPID(p.Socket())
	ts.Check(err)
	p.DismissMonitor()
	ts.Check(syscall.Kill(pid, syscall.SIGKILL))
	ts.Check(proc.WaitForExit(pid, time.Minute))
}

// `kill-process FILE` kills the process whose id is in a file. `kill -0` cannot
// tell its end, since tmux may leave a pane's process a zombie.
func killProcess(ts *testscript.TestScript, args []string) {
	pid, err := strconv.Atoi(strings.TrimSpace(ts.ReadFile(args[0])))
	ts.Check(err)
	ts.Check(syscall.Kill(pid, syscall.SIGKILL))
	ts.Check(proc.WaitForExit(pid, time.Minute))
}

// `newer-store` marks the current project's store as one from a later crux.
func markStoreNewer(ts *testscript.TestScript, _ []string) {
	db, err := sql.Open("sqlite", project.Project(ts.MkAbs(".")).State("crux.db"))
	ts.Check(err)
	_, err = db.Exec("PRAGMA user_version = 999")
	ts.Check(errors.Join(err, db.Close()))
}
