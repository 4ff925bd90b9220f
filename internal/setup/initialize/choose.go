package initialize

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/sandbox"
	"crux/internal/task/worktree"
)

// NewTeam makes the team for the project in dir from the usable adapters. presetName may be "" for the
// default. With no adapter, the team is a REPL. Several writers get worktrees, if the project allows it.
func NewTeam(ctx context.Context, dir, presetName string, adapters []string) (Team, error) {
	team, err := chooseTeam(presetName, adapters)
	if err != nil {
		return Team{}, err
	}
	team.Checks = DetectChecks(ctx, dir)
	if team.HasSeveralWriters() {
		team.WorktreeErr = checkWorktrees(ctx, dir)
		if team.WorktreeErr == nil {
			team.EnableWorktrees()
		}
	}
	if team.REPL == nil && sandbox.Check() == nil {
		team.EnableSandbox()
	}
	return team, nil
}

func chooseTeam(presetName string, adapters []string) (Team, error) {
	if len(adapters) == 0 {
		if presetName == "" || presetName == "solo" {
			return FallbackTeam()
		}
		return Team{}, fmt.Errorf("the team %s needs a coding agent (%s) on PATH; install one, or leave out --team",
			presetName, strings.Join(pluginloader.Adapters(), ", "))
	}
	preset, err := FindPreset(cmp.Or(presetName, DefaultPreset))
	if err != nil {
		return Team{}, err
	}
	return preset.Team(adapters), nil
}

// checkWorktrees returns the reason why `crux up` could not make worktrees in dir, or nil.
func checkWorktrees(ctx context.Context, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	repo, err := worktree.Open(ctx, project.Project(dir))
	if err != nil {
		return err
	}
	_, err = repo.Base(ctx, "")
	return err
}
