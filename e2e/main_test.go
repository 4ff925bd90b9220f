//go:build e2e

// Package e2e tests the built binary against real tmux, and real agents against
// a mock of their model's API.
package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"crux/e2e/testprog"
)

// The programs under test.
var cruxBinary, fakeBinary string

// raceBinary is crux with the race detector, if these tests have it. It serves the
// commands that stay, and all that they start: it takes ten times as long to start.
func raceBinary() string { return filepath.Join(filepath.Dir(cruxBinary), "race", "crux") }

var thorough = flag.Bool("thorough", false, "run more tasks under kills")

var ordinary = flag.Bool("ordinary", false, "if run by root, run the tests as the user nobody")

// builtVariable names the folder of the programs, for the copy of the tests that nobody runs.
const builtVariable = "CRUX_TEST_PROGRAMS"

func TestMain(m *testing.M) {
	flag.Parse()
	if dir := os.Getenv(builtVariable); dir != "" {
		cruxBinary, fakeBinary = filepath.Join(dir, "crux"), filepath.Join(dir, "fakeagent")
		os.Exit(m.Run())
	}
	os.Exit(buildAndRun(m))
}

// runAsNobody runs these tests again without root's rights, which hide some faults.
func runAsNobody(dir string) int {
	const nobody = 65534
	copied := filepath.Join(dir, "e2e.test")
	program, err := os.ReadFile(os.Args[0])
	if err = errors.Join(err, os.WriteFile(copied, program, 0o755), os.Chmod(dir, 0o755)); err == nil {
		// go test's own log file is root's.
		cmd := exec.Command(copied, slices.DeleteFunc(os.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })...)
		cmd.Env, cmd.Stdout, cmd.Stderr = []string{builtVariable + "=" + dir, "PATH=" + os.Getenv("PATH")}, os.Stdout, os.Stderr
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		err = cmd.Run()
	}
	if err != nil {
		fmt.Println("as nobody:", err)
		return 1
	}
	return 0
}

// buildPrograms builds the programs that most tests need.
func buildPrograms(dir string) error {
	for _, pkg := range []string{"crux/cmd/crux", "crux/e2e/fakeagent", "crux/e2e/fakeacp"} {
		if err := testprog.Build(filepath.Join(dir, filepath.Base(pkg)), pkg); err != nil {
			return err
		}
	}
	return testprog.BuildWithRace(raceBinary(), "crux/cmd/crux")
}

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "crux-e2e-")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	cruxBinary, fakeBinary = filepath.Join(dir, "crux"), filepath.Join(dir, "fakeagent")
	if err := buildPrograms(dir); err != nil {
		fmt.Println(err)
		return 1
	}
	if _, err := exec.LookPath("tmux"); err != nil {
		fmt.Println("these tests need tmux 3.2 or later on PATH")
		return 1
	}
	if *ordinary && os.Getuid() == 0 {
		return runAsNobody(dir)
	}
	return m.Run()
}
