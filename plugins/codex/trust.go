package codex

import (
	"path/filepath"

	"crux/internal/project"
)

// worktreeTrust returns entries for Codex's projects table that give a worktree the same trust
// as the checkout. Codex finds the checkout of an ordinary repository by itself, but not that of
// a bare one, as on a node. If the user has set the worktree's trust, that stays.
func worktreeTrust(workdir string, getenv func(string) string) table {
	passed := table{}
	origin, found := project.OriginOf(workdir)
	if !found {
		return passed
	}
	projects := section(readConfig(filepath.Join(codexHome(getenv), "config.toml")), "projects")
	level := func(dir string) any { return section(projects, dir)["trust_level"] }
	if level(workdir) != nil || level(origin.Worktree) != nil {
		return passed
	}
	pass := func(dir string, from ...string) {
		for _, source := range from {
			if level(source) != nil && passed[dir] == nil {
				passed[dir] = table{"trust_level": level(source)}
			}
		}
	}
	pass(workdir, filepath.Join(origin.LegacyWorktree(), origin.Inside), origin.Dir())
	pass(origin.Worktree, origin.LegacyWorktree(), origin.Top)
	return passed
}
