package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/pkg/types"
)

// readSandbox refuses an agent that a sandbox could not hold.
func (a *agent) readSandbox(d *decoder, v value) bool {
	if !d.readBool(v) {
		return false
	}
	isKnown := a.Plugin != "" && a.Node == "" // a node checks its own plugins
	switch {
	case isKnown && !d.isRegexPlugin(a.Plugin) && !slices.Contains(d.adapters, a.Plugin):
		d.fail(v, "crux cannot confine the commands of a connector such as %s; use an adapter or a regex plugin, or remove sandbox", a.Plugin)
	case !a.Worktree && a.Permission != types.PermissionReadonly:
		d.fail(v, "a sandbox would keep this agent from writing its folder, which is yours; "+
			"add worktree: true or permission: readonly, or remove sandbox")
	}
	return true
}

// readWritable refuses a folder through which an agent could change the repository or the team file.
func (d *decoder) readWritable(v value) (paths []string) {
	for _, item := range d.wordItems(v) {
		path := d.readFolder(item)
		resolved := fileutil.Resolve(path)
		overlaps := func(dir string) bool {
			return dir != "" && (fileutil.Contains(resolved, fileutil.Resolve(dir)) || fileutil.Contains(fileutil.Resolve(dir), resolved))
		}
		switch {
		case strings.ContainsAny(item.Value, "$*"):
			d.fail(item, "writable takes folders, and no variable or pattern; write %q like ~/.m2", item.Value)
		case overlaps(filepath.Join(d.cfg.Root, ".crux")) || overlaps(project.CommonGitDir(d.cfg.Root)):
			d.fail(item, "%s would let agents change your repository or the team file; name only the folder that a tool needs", path)
		}
		paths = append(paths, path)
	}
	return paths
}

// WidensSandbox reports whether saved may let a confined agent write more than running does.
func WidensSandbox(running, saved *Config) bool {
	isNew := func(path string) bool { return !slices.Contains(running.Work.Writable, path) }
	if slices.ContainsFunc(saved.Work.Writable, isNew) {
		return true
	}
	before := byName(running.Agents)
	return slices.ContainsFunc(saved.Agents, func(agent types.AgentConfig) bool {
		old := before[agent.Name]
		// Leaving readonly opens the worktree, and a variable can move a cache.
		hasSameEnv := maps.Equal(old.Env, agent.Env) && slices.Equal(old.Unset, agent.Unset)
		return old.Sandbox && (!agent.Sandbox || old.Permission != agent.Permission || !hasSameEnv)
	})
}
