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

// checkPlace refuses a session's folder that is none of the team's. The first place is its project.
func checkPlace(dir string, places []string) error {
	if dir == "" {
		return nil
	}
	if err := checkFolder(dir); err != nil {
		return err
	}
	resolved := fileutil.Resolve(dir)
	root := fileutil.Resolve(places[0])
	near := func(place string) bool { return sameProject(resolved, fileutil.Resolve(place)) }
	if string(project.OfWorktree(resolved)) == root || slices.ContainsFunc(places, near) {
		return nil
	}
	return fmt.Errorf("the session's cwd is %s, but this team works in %s and in the worktrees that crux made for it, "+
		"and cannot follow you to another checkout or project; start a team there, "+
		"or name a connector, as in `crux acp lua:gemini`, which works in any folder", dir, root)
}

// sameProject reports a folder that is in a place, or above it in its repository, with no
// other repository or team between the two.
func sameProject(dir, place string) bool {
	checkout := project.Checkout(place)
	switch {
	case project.Checkout(dir) != checkout:
		return false
	case fileutil.Holds(place, dir):
		own, _ := config.Find(dir) // either may have none
		outer, _ := config.Find(place)
		return own == outer
	}
	return checkout != "" && fileutil.Holds(dir, place)
}
