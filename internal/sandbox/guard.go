package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
)

// An agent's own process is not confined. Its commands reach the sandbox through a script, and a hook, the
// guard, judges its edits. A new version of the agent may ignore either, so each leaves a file as proof that
// this launch has called it.

const (
	scriptProof = "script-ran"
	guardProof  = "guard-ran"
)

// ScriptProof returns the file that the agent's script has to create.
func (s *Sandbox) ScriptProof() string { return filepath.Join(s.Dir, scriptProof) }

// ProveGuard records that the agent has called its guard.
func (s *Sandbox) ProveGuard() error {
	return os.WriteFile(filepath.Join(s.Dir, guardProof), nil, 0o600)
}

// ClearProof removes the proof of an earlier launch.
func (s *Sandbox) ClearProof() error {
	return errors.Join(os.RemoveAll(s.ScriptProof()), os.RemoveAll(filepath.Join(s.Dir, guardProof)))
}

// CheckProof returns what the agent of the sandbox in dir has not been seen to do, or nil.
func CheckProof(dir string) error {
	switch {
	case !fileutil.Exists(filepath.Join(dir, guardProof)):
		return errors.New("it does not run the sandbox's hook")
	case !fileutil.Exists(filepath.Join(dir, scriptProof)):
		return errors.New("it does not pass its commands through the sandbox")
	}
	return nil
}

// CheckCommand returns why the agent may not run a command yet, or nil.
func (s *Sandbox) CheckCommand() error {
	if CheckProof(s.Dir) != nil {
		return errors.New("crux has not seen your commands pass through its sandbox, so none may run")
	}
	return nil
}

// CheckEdit returns why the agent may not edit a file, or nil. A relative path starts from dir.
func (s *Sandbox) CheckEdit(dir, path string) error {
	if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome { // some agents expand it
		path = filepath.Join(os.Getenv("HOME"), rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if s.Allows(filepath.Clean(path)) {
		return nil
	}
	return fmt.Errorf("crux's sandbox does not let you write %s. Your commands can put scratch files in %s. "+
		"Only the user can allow more, with sandbox.writable in the team file", path, s.Temp)
}
