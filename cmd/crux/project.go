package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"crux/internal/cluster/node"
	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/supervisor"
)

// loadConfig reads the nearest team file as it is saved.
func (a *app) loadConfig() (*config.Config, error) {
	path, err := config.Find(a.dir)
	if err != nil {
		return nil, err
	}
	return config.Load(path, pluginloader.Adapters())
}

// project finds the project that a command is about. It does not read the team file,
// so that a broken or missing one never cuts the user off from a running team.
func (a *app) project() (project.Project, error) {
	// An agent's workdir may be outside its project, or inside another one that has never run.
	if root := project.OfAgent(); root != "" && a.dir == "." {
		path, err := config.Find(".")
		isInUnusedProject := err == nil && !hasRuntimeDir(config.Root(path))
		if errors.Is(err, config.ErrNotFound) || isInUnusedProject {
			return root, nil
		}
	}
	return a.nearestProject()
}

// nearestProject finds the nearest folder with a team file, with a team whose file has been deleted, or with a node.
func (a *app) nearestProject() (project.Project, error) {
	path, err := config.Find(a.dir)
	hasFile := err == nil
	dir, _ := filepath.Abs(a.dir)
	dir, _ = filepath.EvalSymlinks(dir)
	dir = cmp.Or(string(project.OfWorktree(dir)), dir)
	for ; len(dir) > 1; dir = filepath.Dir(dir) {
		if hasFile && fileutil.SameFile(dir, config.Root(path)) {
			break
		}
		if supervisor.HasApplied(project.Project(dir)) || !hasFile && (hasRuntimeDir(dir) || node.HasJoined(project.Project(dir))) {
			return project.At(dir), nil
		}
	}
	if err != nil {
		return "", err
	}
	return project.Project(config.Root(path)), nil
}

// appliedConfig is appliedConfigOf for the command's project.
func (a *app) appliedConfig() (*config.Config, error) {
	p, err := a.project()
	if err != nil {
		return nil, err
	}
	return appliedConfigOf(p)
}

// appliedConfigOf returns the config that a running or crashed team has applied. For a team that is
// down, it reads the team file.
func appliedConfigOf(p project.Project) (*config.Config, error) {
	applied, err := supervisor.Applied(p)
	if err != nil {
		return nil, err
	}
	if applied != nil {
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
