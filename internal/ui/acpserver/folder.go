package acpserver

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/project"
)

func checkFolder(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return fmt.Errorf("the session's cwd %q is not the absolute path of a folder", dir)
	}
	return nil
}

// checkTeamFolder refuses a session's folder that does not belong to the team. The first of teamDirs is the
// project.
func checkTeamFolder(dir string, teamDirs []string) error {
	if dir == "" {
		return nil
	}
	if err := checkFolder(dir); err != nil {
		return err
	}
	resolved := fileutil.Resolve(dir)
	root := fileutil.Resolve(teamDirs[0])
	isInProject := func(place string) bool { return isSameProject(resolved, fileutil.Resolve(place)) }
	if string(project.OfWorktree(resolved)) == root || slices.ContainsFunc(teamDirs, isInProject) {
		return nil
	}
	return fmt.Errorf("the session's cwd is %s, but this team works in %s and in the worktrees that crux made for it, "+
		"and cannot follow you to another checkout or project; start a team there, "+
		"or name a connector, as in `crux acp lua:gemini`, which works in any folder", dir, root)
}

// isSameProject reports whether dir is inside teamDir, or above it in the same repository, with no other
// repository or team between the two.
func isSameProject(dir, teamDir string) bool {
	checkout := project.FindCheckout(teamDir)
	switch {
	case project.FindCheckout(dir) != checkout:
		return false
	case fileutil.Contains(teamDir, dir):
		own, _ := config.Find(dir) // either may have no team file
		outer, _ := config.Find(teamDir)
		return own == outer
	}
	return checkout != "" && fileutil.Contains(dir, teamDir)
}
