// Package e2e tests the built binary against real tmux, and real agents against
// a mock of their model's API.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// The programs under test.
var cruxBinary, fakeBinary string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "crux-e2e-")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	cruxBinary, fakeBinary = filepath.Join(dir, "crux"), filepath.Join(dir, "fakeagent")
	flags := "-race=false"
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = "-race"
	}
	for _, args := range [][]string{{"build", flags, "-o", cruxBinary, "../cmd/crux"}, {"build", "-o", fakeBinary, "./fakeagent"}} {
		if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
			fmt.Printf("go %v: %v\n%s", args, err, out)
			return 1
		}
	}
	if _, err := exec.LookPath("tmux"); err != nil {
		fmt.Println("these tests need tmux 3.2 or later on PATH")
		return 1
	}
	return m.Run()
}
