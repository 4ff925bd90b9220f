package pane

import (
	"errors"

	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/tmux"
)

// Claim makes this process the supervisor or the node of a project.
func Claim(p project.Project) (*project.Lock, error) {
	lock, err := p.Lock()
	if err != nil {
		return nil, err
	}
	if err := lock.Start(func() bool { return !Running(p) }); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// Running reports that a project's tmux server is alive, or any process of its agents or gates.
func Running(p project.Project) bool {
	return tmux.Running(p.TmuxSocket()) || len(proc.Family{Mark: p.MarkPrefix()}.Members()) > 0
}
