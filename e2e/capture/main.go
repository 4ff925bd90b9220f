// Command capture drives the pinned Claude Code against the mock API, and files
// its screens as the adapter's fixtures, each under the state that the agent was
// driven into. Then it runs the adapter's test on them. From the repository's root:
//
//	go run ./e2e/capture           refresh the fixtures
//	go run ./e2e/capture -check    try another version, and write nothing
//
// This package's tests use the same pane to prove what the adapter launches.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"

	"crux/pkg/types"
)

const adapter = "./plugins/claude"

// shot is one screen. Its exported fields are saved beside the capture.
type shot struct {
	name, ansi string
	state      types.State

	Title  string
	Cursor types.Cursor
	Width  int
	Want   want
}

func (s shot) screen() types.Screen { return types.ParseScreen(s.ansi) }

func main() {
	check := flag.Bool("check", false, "test the adapter on fresh screens, and keep the fixtures as they are")
	only := flag.String("only", "", "play only the scenes whose names match this `regexp`")
	flag.Parse()
	if err := run(*check, *only); err != nil {
		fmt.Fprintln(os.Stderr, "capture:", err)
		os.Exit(1)
	}
}

func run(check bool, only string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if _, err := os.Stat(adapter); err != nil {
		return fmt.Errorf("run this from the repository's root: %w", err)
	}
	dir, err := filepath.Abs(filepath.Join(adapter, "testdata", "screens"))
	if check {
		dir, err = os.MkdirTemp("", "screens")
		defer os.RemoveAll(dir)
	}
	if err != nil {
		return err
	}

	var failures error
	for _, s := range scenes {
		if !chosen.MatchString(s.name) || ctx.Err() != nil {
			continue
		}
		shots, err := play(ctx, s)
		if err == nil {
			err = save(dir, s, shots)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("scene %s: %w", s.name, err))
		}
		fmt.Printf("%s: %d screens\n", s.name, len(shots))
	}
	test := exec.CommandContext(ctx, "go", "test", adapter, "-count=1", "-run=^TestScreens$", "-screens="+dir)
	test.Stdout, test.Stderr = os.Stdout, os.Stderr
	return errors.Join(failures, test.Run())
}

// save replaces a scene's fixtures.
func save(dir string, s scene, shots []shot) error {
	old, err := filepath.Glob(filepath.Join(dir, "*", s.name+"-*"))
	for _, path := range old {
		err = errors.Join(err, os.Remove(path))
	}
	for _, taken := range shots {
		folder := filepath.Join(dir, string(taken.state))
		label, marshalErr := json.Marshal(taken)
		err = errors.Join(err, marshalErr, os.MkdirAll(folder, 0o755),
			os.WriteFile(filepath.Join(folder, taken.name+".ansi"), []byte(taken.ansi), 0o644),
			os.WriteFile(filepath.Join(folder, taken.name+".json"), append(label, '\n'), 0o644))
	}
	return err
}
