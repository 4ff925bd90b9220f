// Package project locates a project's files outside its checkout, and keeps them private to the
// user.
//
// Start with state.go, the state folder, and runtime.go, the sockets. identity.go has the project's
// id, lock.go the supervisor's lock, and layout.go the record of where the worktrees are.
package project

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"syscall"
)

// These are the environment variables that crux sets for an agent.
const (
	RootVariable  = "CRUX_ROOT"
	AgentVariable = "CRUX_AGENT"
	TokenVariable = "CRUX_TOKEN"
)

// Project is the absolute path of the folder that holds .crux.
type Project string

// Key hashes any name into one that is short, and safe in a path or a command.
func Key(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:8])
}

// Prepare creates the state and runtime folders.
func (p Project) Prepare() error {
	if err := p.PrepareState(); err != nil {
		return err
	}
	return p.prepareRuntime()
}

func makePrivate(dirs ...string) error {
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if err := checkOwner(dir); err != nil {
			return err
		}
		if err := os.Chmod(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

func checkOwner(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a folder of your own; remove it, or run crux as its owner", dir)
	}
	return nil
}
