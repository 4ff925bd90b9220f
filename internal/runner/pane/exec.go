package pane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"crux/internal/connector"
	"crux/internal/proc"
)

// launchFile tells `crux exec` in a new pane what to become. Going through a
// file gives the agent exactly its environment, not that of tmux's first start,
// and keeps its secrets out of every command line.
type launchFile struct {
	Argv []string          `json:"Argv"`
	Env  map[string]string `json:"Env"`
	Dir  string            `json:"Dir"`
	// Connector, if set, finds the program when it is not on PATH.
	Connector string        `json:"Connector"`
	Intercept *interception `json:"Intercept"`
	// Mark is that of all the agent's launches, and has its file in MarkDir.
	Mark    string `json:"Mark"`
	MarkDir string `json:"MarkDir"`
}

// tmuxVariables are the variables that describe the pane, which only tmux knows.
var tmuxVariables = []string{"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"}

// Exec replaces this process, in a new pane, with the agent that a launch file
// in dir describes.
func Exec(dir, tag string) error {
	path := filepath.Join(dir, tag)
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("only crux can start this pane; use `crux restart`: %w", err)
	}
	_ = os.Remove(path) // it holds the environment's secrets
	var launch launchFile
	if err := json.Unmarshal(data, &launch); err != nil {
		return err
	}
	if err := os.Chdir(launch.Dir); err != nil {
		return fmt.Errorf("%w; create the folder or change workdir", err)
	}
	// On a full disk, the mark in the environment has to do.
	if mark, err := proc.OpenMark(launch.MarkDir, launch.Mark); err == nil {
		_ = proc.TakeMark(mark)
		_ = mark.Close()
	}
	program, err := launch.program()
	if err != nil {
		return err
	}
	if launch.Intercept != nil {
		if err := launch.Intercept.start(launch.Env, launch.Dir); err != nil {
			return fmt.Errorf("cannot intercept: %w", err)
		}
	}
	var env []string
	for name, value := range launch.Env {
		env = append(env, name+"="+value)
	}
	for _, name := range tmuxVariables {
		if value, ok := os.LookupEnv(name); ok && launch.Env[name] == "" {
			env = append(env, name+"="+value)
		}
	}
	return fmt.Errorf("cannot run %s: %w", program, syscall.Exec(program, launch.Argv, env))
}

// program finds what to run. For one that only its connector finds, it also gives
// the agent a PATH that suits.
func (l *launchFile) program() (string, error) {
	usersPath := os.Getenv("PATH")
	if err := os.Setenv("PATH", l.Env["PATH"]); err != nil {
		return "", err
	}
	program, err := exec.LookPath(l.Argv[0])
	if err == nil {
		return program, nil
	}
	// The connector searches as the user, as it does for `crux doctor`.
	if err := os.Setenv("PATH", usersPath); err != nil {
		return "", err
	}
	if program, missing := connector.Locate(context.Background(), l.Connector); missing == nil {
		l.Env["PATH"] = proc.SearchPath(program, l.Env["PATH"])
		return program, nil
	}
	return "", fmt.Errorf("cannot run %s: %w; install it, or put it on PATH and run `crux up` again", l.Argv[0], errors.Unwrap(err))
}
