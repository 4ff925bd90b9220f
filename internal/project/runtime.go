package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"crux/internal/fileutil"
)

// projectLink is a link in a runtime folder to the project that currently has the folder's id.
const projectLink = "project"

// Runtime returns a path in the folder for sockets. A socket's path is limited
// to about 100 bytes, so the folder is outside the project. It does not depend
// on the environment, which differs between a user's shells.
func (p Project) Runtime(parts ...string) string {
	return filepath.Join(runtimeBase(), p.ID(), filepath.Join(parts...))
}

func runtimeBase() string { return "/tmp/crux-" + strconv.Itoa(os.Getuid()) }

// Socket is where the supervisor's API listens.
func (p Project) Socket() string { return p.Runtime("api") }

// TmuxSocket is where the team's tmux server listens.
func (p Project) TmuxSocket() string { return p.Runtime("tmux") }

// TempRoot holds the temporary folders of the project's sandboxes. Programs put sockets there, so
// its path must be short too.
func (p Project) TempRoot() string { return p.Runtime() + "-tmp" }

// MakeTempDir creates the named folder in TempRoot, and returns its path without symlinks.
func (p Project) MakeTempDir(name string) (string, error) {
	dir := filepath.Join(p.TempRoot(), Key(name)[:8])
	if err := makePrivate(runtimeBase(), p.TempRoot(), dir); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// RemoveRuntime removes the folder for sockets, and TempRoot.
func (p Project) RemoveRuntime() error {
	return errors.Join(os.RemoveAll(p.Runtime()), fileutil.RemoveTree(p.TempRoot()))
}

func (p Project) prepareRuntime() error {
	dir := p.Runtime()
	if err := makePrivate(runtimeBase(), dir); err != nil {
		return err
	}
	if projectWithID(filepath.Base(dir)) == p {
		return nil
	}
	link := filepath.Join(dir, projectLink)
	_ = os.Remove(link) // there is none in a new folder
	if err := os.Symlink(string(p), link); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another `crux up` has just made it
}

// projectWithID returns the project that last started with an id, or "".
func projectWithID(id string) Project {
	root, err := os.Readlink(filepath.Join(runtimeBase(), id, projectLink))
	if err != nil || CheckRuntime() != nil {
		return ""
	}
	return Project(root)
}

// CheckRuntime returns an error if another user created the runtime folder. /tmp is shared, and a
// client must not send its messages to another user's socket.
func CheckRuntime() error {
	if err := checkOwner(runtimeBase()); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
