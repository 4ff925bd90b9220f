package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/supervisor"
)

func (a *app) loadConfig() (*config.Config, error) {
	path, err := config.Find(a.dir)
	if err != nil {
		return nil, err
	}
	return config.Load(path, pluginloader.Adapters())
}

// project finds the team that a command means. It does not read the team file,
// so that a broken or missing one never cuts the user off from a running team.
func (a *app) project() (project.Project, error) {
	// An agent's workdir may be outside its project, or inside another.
	if root := project.OfAgent(); root != "" && a.dir == "." {
		if path, err := config.Find("."); errors.Is(err, config.ErrNotFound) || err == nil && !hasRuntimeDir(config.Root(path)) {
			return root, nil
		}
	}
	return a.nearestProject()
}

// nearestProject finds the nearest folder with a team file, or with a team that has lost its file.
func (a *app) nearestProject() (project.Project, error) {
	path, err := config.Find(a.dir)
	dir, _ := filepath.Abs(a.dir)
	dir, _ = filepath.EvalSymlinks(dir)
	for dir = cmp.Or(string(project.OfWorktree(dir)), dir); len(dir) > 1; dir = filepath.Dir(dir) {
		if err == nil && fileutil.Same(dir, config.Root(path)) {
			break
		}
		if supervisor.HasApplied(project.Project(dir)) || err != nil && hasRuntimeDir(dir) {
			return project.At(dir), nil
		}
	}
	if err != nil {
		return "", err
	}
	return project.Project(config.Root(path)), nil
}

// appliedConfig returns the file that a command's team goes by, also in an agent's shell.
func (a *app) appliedConfig() (*config.Config, error) {
	p, err := a.project()
	if err != nil {
		return nil, err
	}
	return appliedConfigOf(p)
}

// appliedConfigOf returns what a team has applied, whether it runs or has crashed, and otherwise its saved file.
func appliedConfigOf(p project.Project) (*config.Config, error) {
	applied, err := supervisor.Applied(p)
	if err != nil {
		return nil, err
	} else if applied != nil {
		applied.Work.Base = cmp.Or(applied.Base, applied.Work.Base)
		return applied.Config, nil
	}
	path, err := config.Find(string(p))
	if err != nil {
		return nil, err
	}
	return config.Load(path, pluginloader.Adapters())
}

func hasRuntimeDir(root string) bool {
	_, err := os.Stat(project.Project(root).Runtime())
	return err == nil
}

// projectRoot returns the folder of the project that -C is in.
func (a *app) projectRoot() string {
	if path, err := config.Find(a.dir); err == nil {
		return config.Root(path)
	}
	// A project can have scripts before it has a team file.
	root, _ := filepath.Abs(a.dir)
	return root
}
