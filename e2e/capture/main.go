// Command capture records the adapters' fixtures. It runs each real agent against the mock API,
// drives it into one state after another, and saves each screen under that state. Then it runs
// the adapter's TestScreens on them. From the repository's root:
//
//	go run ./e2e/capture                 refresh the fixtures
//	go run ./e2e/capture -agent claude   those of one agent
//	go run ./e2e/capture -check          try another version, and write nothing
//
// With CRUX_TEST_AGENTS=newest it drives the newest agents, whose screens are kept apart.
//
// To add a screen, add a call of pane.record to a scene in the agent's file. This package's
// tests use the same pane to check what an adapter launches.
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
	"slices"
	"syscall"

	"crux/pkg/types"
)

// snapshot is one screen. Its exported fields are saved beside the capture.
type snapshot struct {
	name, ansi string
	state      types.State

	Title  string
	Cursor types.Cursor
	Width  int
	Want   want
}

func (s snapshot) screen() types.Screen { return types.ParseScreen(s.ansi) }

func main() {
	agent := flag.String("agent", "", "capture only the agent of this `name`")
	check := flag.Bool("check", false, "test the adapter on fresh screens, and keep the fixtures as they are")
	only := flag.String("only", "", "run only the scenes whose names match this `regexp`")
	flag.Parse()
	if err := run(*agent, *only, *check); err != nil {
		fmt.Fprintln(os.Stderr, "capture:", err)
		os.Exit(1)
	}
}

func run(agent, only string, check bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	named := slices.DeleteFunc(slices.Clone(agentKinds), func(k agentKind) bool { return agent != "" && k.name != agent })
	if len(named) == 0 {
		return fmt.Errorf("there are no scenes for an agent named %q", agent)
	}
	for _, k := range named {
		err = errors.Join(err, captureAgent(ctx, k, chosen, check))
	}
	return err
}

// captureAgent runs the chosen scenes of one agent, and tests its adapter on the result.
func captureAgent(ctx context.Context, k agentKind, chosen *regexp.Regexp, check bool) error {
	adapter := "./plugins/" + k.name
	if _, err := os.Stat(adapter); err != nil {
		return fmt.Errorf("run this from the repository's root: %w", err)
	}
	dir, err := filepath.Abs(filepath.Join(adapter, "testdata", fixtureFolder()))
	if check {
		dir, err = os.MkdirTemp("", "screens")
		defer os.RemoveAll(dir)
	}
	if err != nil {
		return err
	}

	var failures error
	for _, s := range k.scenes {
		if !chosen.MatchString(s.name) || ctx.Err() != nil {
			continue
		}
		snapshots, err := runScene(ctx, k, s)
		if err == nil {
			err = save(dir, s, snapshots)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s, scene %s: %w", k.name, s.name, err))
		}
		fmt.Printf("%s %s: %d screens\n", k.name, s.name, len(snapshots))
	}
	test := exec.CommandContext(ctx, "go", "test", adapter, "-count=1", "-run=^TestScreens$", "-screens="+dir)
	test.Stdout = os.Stdout
	test.Stderr = os.Stderr
	return errors.Join(failures, test.Run())
}

// fixtureFolder keeps the screens of the newest agents apart from those of the pinned ones.
func fixtureFolder() string {
	if os.Getenv("CRUX_TEST_AGENTS") == "newest" {
		return "newest"
	}
	return "screens"
}

// save replaces a scene's fixtures.
func save(dir string, s scene, snapshots []snapshot) error {
	old, err := filepath.Glob(filepath.Join(dir, "*", s.name+"-*"))
	for _, path := range old {
		err = errors.Join(err, os.Remove(path))
	}
	for _, taken := range snapshots {
		folder := filepath.Join(dir, string(taken.state))
		label, marshalErr := json.Marshal(taken)
		err = errors.Join(err, marshalErr, os.MkdirAll(folder, 0o755),
			os.WriteFile(filepath.Join(folder, taken.name+".ansi"), []byte(taken.ansi), 0o644),
			os.WriteFile(filepath.Join(folder, taken.name+".json"), append(label, '\n'), 0o644))
	}
	return err
}
