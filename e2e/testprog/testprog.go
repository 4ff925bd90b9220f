// Package testprog builds the programs that tests run. Go's cache keeps each one,
// so it is compiled and linked once however many tests and runs ask for it.
package testprog

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// Build builds a package's program at path, without the race detector.
func Build(path, pkg string, flags ...string) error {
	var env []string
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		// Only the race detector needs cgo. Without cgo, the build reuses the packages that make has compiled.
		env = []string{"CGO_ENABLED=0"}
	}
	return build(path, pkg, flags, env)
}

// BuildWithRace is Build with the race detector. Its flags are the Makefile's RACE_FLAGS, so that it too reuses compiled packages.
func BuildWithRace(path, pkg string) error {
	return build(path, pkg, []string{"-race", "-gcflags=modernc.org/...=-d=checkptr=0 -dwarf=false"}, []string{"CGO_ENABLED=1"})
}

func build(path, pkg string, flags, env []string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// `go run` caches the linked program, which `go build` does not. -exec has it run `cp PROGRAM path`.
	cmd := exec.Command("go", slices.Concat([]string{"run", "-exec", "cp"}, flags, []string{pkg, path})...)
	// The compiler and the linker are faster with less garbage collection.
	cmd.Env = slices.Concat(os.Environ(), []string{"GOGC=400"}, env)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", pkg, err, out)
	}
	return nil
}
