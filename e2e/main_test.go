//go:build e2e

package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"crux/e2e/realagent"
	"crux/e2e/testprog"
)

// The programs under test.
var cruxBinary, fakeBinary string

var raced = flag.String("raced", "", "run crux with the race detector in the tests whose names match this pattern")

// raceBinary is crux built with the race detector. It takes three times as long to start,
// so it runs only the long-lived commands, and what those start.
func raceBinary() string { return filepath.Join(filepath.Dir(cruxBinary), "race", "crux") }

// daemonFor returns the crux that runs a test's long-lived commands.
func daemonFor(t testing.TB) string {
	if *raced != "" && regexp.MustCompile(*raced).MatchString(t.Name()) {
		return raceBinary()
	}
	return cruxBinary
}

var thorough = flag.Bool("thorough", false, "run more tasks under kills")

var asNobody = flag.Bool("ordinary", false, "if run by root, run the tests as the user nobody")

// programsVariable names the folder of the built programs, for the copy of the tests that runs as the user nobody.
const programsVariable = "CRUX_TEST_PROGRAMS"

func TestMain(m *testing.M) {
	flag.Parse()
	if dir := os.Getenv(programsVariable); dir != "" {
		setPrograms(dir)
		os.Exit(m.Run())
	}
	os.Exit(buildAndRun(m))
}

func setPrograms(dir string) {
	cruxBinary = filepath.Join(dir, "crux")
	fakeBinary = filepath.Join(dir, "fakeagent")
}

// runAsNobody runs these tests again without root's privileges, which hide some bugs.
func runAsNobody(dir string) error {
	const nobody = 65534
	program, err := os.ReadFile(os.Args[0])
	if err != nil {
		return err
	}
	copied := filepath.Join(dir, "e2e.test")
	if err := errors.Join(os.WriteFile(copied, program, 0o755), os.Chmod(dir, 0o755)); err != nil {
		return err
	}
	// Only root can write to the log file of go test.
	args := slices.DeleteFunc(os.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })
	cmd := exec.Command(copied, args...)
	cmd.Env = []string{programsVariable + "=" + dir, "PATH=" + os.Getenv("PATH")}
	cmd.Env = append(cmd.Env, realagent.AgentsDirVariable+"="+os.Getenv(realagent.AgentsDirVariable))
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd.Run()
}

// buildPrograms builds the programs that most tests need.
func buildPrograms(dir string) error {
	for _, pkg := range []string{"crux/cmd/crux", "crux/e2e/fakeagent", "crux/e2e/fakeacp"} {
		if err := testprog.Build(filepath.Join(dir, filepath.Base(pkg)), pkg); err != nil {
			return err
		}
	}
	if *raced == "" {
		return nil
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
	setPrograms(dir)
	if err := buildPrograms(dir); err != nil {
		fmt.Println(err)
		return 1
	}
	if _, err := exec.LookPath("tmux"); err != nil {
		fmt.Println("these tests need tmux 3.2 or later on PATH")
		return 1
	}
	if *asNobody && os.Getuid() == 0 {
		if err := runAsNobody(dir); err != nil {
			fmt.Println("as nobody:", err)
			return 1
		}
		return 0
	}
	return m.Run()
}

func acpBinary() string { return filepath.Join(filepath.Dir(cruxBinary), "fakeacp") }
