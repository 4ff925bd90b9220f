package pane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"crux/internal/connector"
	"crux/internal/proc"
)

// launchFile tells `crux exec` in a new pane which program to become. Through a file, the
// agent gets exactly its own environment, not the one that tmux was started with, and
// its secrets appear in no command line.
type launchFile struct {
	Argv []string `json:"Argv"`
	// Wrapper, if set, is the command that confines the whole program. Probe is that of plugins.Command.
	Wrapper []string          `json:"Wrapper"`
	Probe   []string          `json:"Probe"`
	Env     map[string]string `json:"Env"`
	Dir     string            `json:"Dir"`
	// Connector, if set, names the connector that can find the program when it is not on PATH.
	Connector string        `json:"Connector"`
	Intercept *interception `json:"Intercept"`
	// Mark identifies the processes of all the agent's launches. Its file is in MarkDir.
	Mark    string `json:"Mark"`
	MarkDir string `json:"MarkDir"`
}

// tmuxVariables are the environment variables that describe the pane. Only tmux can set them.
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
	// On a full disk this fails, and only the environment carries the mark.
	mark, err := proc.OpenMark(launch.MarkDir, launch.Mark)
	if err == nil {
		_ = proc.SetOwnMark(mark)
		_ = mark.Close()
	}
	program, err := launch.findProgram()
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
		value, ok := os.LookupEnv(name)
		if ok && launch.Env[name] == "" {
			env = append(env, name+"="+value)
		}
	}
	if err := launch.probe(program, env); err != nil {
		return err
	}
	argv := launch.Argv
	if launch.Wrapper != nil {
		argv = slices.Concat(launch.Wrapper, []string{program}, argv[1:])
		program = argv[0]
	}
	return fmt.Errorf("cannot run %s: %w", program, syscall.Exec(program, argv, env))
}

// probe has a program with a sandbox of its own show that this works.
func (l *launchFile) probe(program string, env []string) error {
	if l.Probe == nil {
		return nil
	}
	cmd := exec.Command(program, l.Probe...)
	cmd.Env = env
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("refused: the sandbox of %s does not hold here (%w)\n"+
			"Make `%[1]s sandbox -- true` work, or remove `sandbox: true`", l.Argv[0], err)
	}
	return nil
}

// findProgram returns the path of the program to run. If only the connector finds it,
// findProgram also extends the agent's PATH to suit it.
func (l *launchFile) findProgram() (string, error) {
	usersPath := os.Getenv("PATH")
	if err := os.Setenv("PATH", l.Env["PATH"]); err != nil {
		return "", err
	}
	program, err := exec.LookPath(l.Argv[0])
	if err == nil {
		return program, nil
	}
	// The connector searches with the user's PATH, as it does for `crux doctor`.
	if err := os.Setenv("PATH", usersPath); err != nil {
		return "", err
	}
	program, locateErr := connector.Locate(context.Background(), l.Connector)
	if locateErr == nil {
		l.Env["PATH"] = proc.SearchPath(program, l.Env["PATH"])
		return program, nil
	}
	return "", fmt.Errorf("cannot run %s: %w; install it, or put it on PATH and run `crux up` again", l.Argv[0], errors.Unwrap(err))
}
