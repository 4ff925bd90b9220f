package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/project"
)

// This file has the repositories inside a worktree, into which git itself does not look.

// inner runs git in a repository that lies in the worktree.
func (t *tree) inner(path string) git {
	dir := filepath.Join(t.git.dir, path)
	return git{dir: dir, mark: t.git.mark, options: []string{"--git-dir=" + gitDir(dir), "--work-tree=" + dir}}
}

// submodules returns how each submodule stands. Any other repository that `git add` has
// put in the index, as a mere link to a commit, is taken out of the scratch index.
func (t *tree) submodules(ctx context.Context, index []indexEntry, start string) (map[string]loose, error) {
	found := map[string]loose{}
	index = slices.DeleteFunc(slices.Clone(index), func(entry indexEntry) bool { return entry.mode != gitlinkMode })
	if len(index) == 0 {
		return found, nil
	}
	declared, _ := t.git.list(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `\.path$`) // the file may be missing
	var embedded []string
	for _, entry := range index {
		before, err := t.git.find(ctx, start+":"+entry.path)
		if err != nil {
			return nil, err
		}
		names := func(setting string) bool { return strings.HasSuffix(setting, "\n"+entry.path) }
		if before == "" && !slices.ContainsFunc(declared, names) {
			embedded = append(embedded, entry.path)
			continue
		}
		if found[entry.path+"/"], err = t.submodule(ctx, entry, before); err != nil {
			return nil, err
		}
	}
	return found, t.scratch().update(ctx, embedded, "--force-remove", "--stdin")
}

// submodule judges one that was at the commit before when the task started.
func (t *tree) submodule(ctx context.Context, entry indexEntry, before string) (loose, error) {
	g := t.inner(entry.path)
	if !exists(filepath.Join(g.dir, ".git")) { // it is not initialised, and git overlooks what is put there
		if state := stateOf(g.dir); state != "" {
			return loose{Reason: inSubmodule, State: state}, nil
		}
		return loose{}, nil
	}
	head, err := g.find(ctx, "HEAD")
	if err != nil {
		return loose{}, err
	}
	dirty, err := g.list(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return loose{}, err
	}
	dirty = slices.DeleteFunc(dirty, func(line string) bool { return line[:2] == "??" && byATool(g.dir, line[3:]) })
	state := []string{head}
	for _, line := range dirty {
		state = append(state, line, stateOf(filepath.Join(g.dir, line[3:])))
	}
	// Commits that no remote has would be lost to every other clone.
	unpublished := []string{"rev-list", "-1", "--ignore-missing", "HEAD", entry.id, "--branches", "--not", "--remotes", "--tags"}
	if before != "" {
		unpublished = append(unpublished, before)
	}
	private, err := g.run(ctx, unpublished...)
	result := loose{State: project.Key(strings.Join(state, "\n"))}
	switch {
	case len(dirty) > 0 || private != "":
		result.Reason = inSubmodule
	case head != entry.id:
		result.Reason = unstaged
	}
	return result, err
}

// syncSubmodules points the worktree's own clones of the submodules at the addresses that
// the user's settings have now. `git submodule sync` would change those settings.
func (t *tree) syncSubmodules(ctx context.Context) error {
	if !exists(t.file("modules")) {
		return nil
	}
	settings, err := t.git.list(ctx, "config", "-z", "--get-regexp", `^submodule\..*\.url$`)
	for _, setting := range settings {
		name, url, _ := strings.Cut(strings.TrimPrefix(setting, "submodule."), ".url\n")
		if file := t.file(filepath.Join("modules", name, "config")); filepath.IsLocal(name) && exists(file) {
			err = cmp.Or(err, t.git.do(ctx, "config", "--file", file, "--", "remote.origin.url", url))
		}
	}
	return err
}

// statusThroughRepositories is the status with the files of each folder in which
// somebody ran `git init`. The repositories that it lists are clones, or generated.
func (t *tree) statusThroughRepositories(ctx context.Context, anyID string) (status, error) {
	g := t.scratch()
	opened := map[string]bool{}
	for {
		s, err := g.status(ctx)
		if err != nil {
			return s, err
		}
		// git looks into a folder of which the index has an entry. This one then counts as deleted.
		var placeholders []string
		for _, dir := range s.repositories {
			if !opened[dir] && !t.isClone(ctx, dir) {
				opened[dir] = true
				placeholders = append(placeholders, "100644 "+anyID+"\t"+dir+".crux-placeholder")
			}
		}
		if placeholders == nil {
			return s, nil
		}
		if err := g.update(ctx, placeholders, "--replace", "--index-info"); err != nil {
			return s, err
		}
	}
}

// isClone also holds for a linked worktree.
func (t *tree) isClone(ctx context.Context, dir string) bool {
	info, err := os.Lstat(filepath.Join(t.git.dir, dir, ".git"))
	if err != nil || !info.IsDir() {
		return true
	}
	fetched, _ := t.inner(dir).run(ctx, "for-each-ref", "--count=1", "refs/remotes")
	return fetched != ""
}

func (t *tree) clones(ctx context.Context, dirs []string) map[string]loose {
	found := map[string]loose{}
	for _, dir := range dirs {
		state, _ := t.inner(dir).run(ctx, "status", "--porcelain=v2", "--branch") // a broken one stays as it is
		found[dir] = loose{Reason: clone, State: project.Key(state)}
	}
	return found
}
