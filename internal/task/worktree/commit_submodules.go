package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/internal/task/worktree/git"
)

// This file handles submodules and other repositories inside a worktree, whose files git does not
// list.

// nestedGit returns a client for a repository inside the worktree.
func (w *worktree) nestedGit(path string) git.Client {
	dir := filepath.Join(w.git.Dir, path)
	return git.Client{Dir: dir, Mark: w.git.Mark, Options: []string{"--git-dir=" + gitDir(dir), "--work-tree=" + dir}}
}

// inspectSubmodules returns the state of each submodule. `git add` also stages any other nested
// repository as a link to a commit; those entries are removed from the scratch index.
func (w *worktree) inspectSubmodules(ctx context.Context, index []git.IndexEntry, start string) (map[string]excludedPath, error) {
	found := map[string]excludedPath{}
	index = slices.DeleteFunc(slices.Clone(index), func(entry git.IndexEntry) bool { return entry.Mode != git.GitlinkMode })
	if len(index) == 0 {
		return found, nil
	}
	declared, _ := w.git.List(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `\.path$`) // the file may be missing
	var embedded []string
	for _, entry := range index {
		before, err := w.git.Resolve(ctx, start+":"+entry.Path)
		if err != nil {
			return nil, err
		}
		isDeclaration := func(setting string) bool { return strings.HasSuffix(setting, "\n"+entry.Path) }
		if before == "" && !slices.ContainsFunc(declared, isDeclaration) {
			embedded = append(embedded, entry.Path)
			continue
		}
		if found[entry.Path+"/"], err = w.inspectSubmodule(ctx, entry, before); err != nil {
			return nil, err
		}
	}
	return found, w.scratchGit().UpdateIndex(ctx, embedded, "--force-remove", "--stdin")
}

// inspectSubmodule returns the state of one submodule. before is its commit when the task started,
// or "".
func (w *worktree) inspectSubmodule(ctx context.Context, entry git.IndexEntry, before string) (excludedPath, error) {
	g := w.nestedGit(entry.Path)
	// git does not see the files in a submodule that is not initialized.
	if !fileutil.Exists(filepath.Join(g.Dir, ".git")) {
		if state := fingerprint(g.Dir); state != "" {
			return excludedPath{Reason: excludedInSubmodule, Fingerprint: state}, nil
		}
		return excludedPath{}, nil
	}
	head, err := g.Resolve(ctx, "HEAD")
	if err != nil {
		return excludedPath{}, err
	}
	dirty, err := g.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return excludedPath{}, err
	}
	dirty = slices.DeleteFunc(dirty, func(line string) bool { return line[:2] == "??" && isToolOutput(g.Dir, line[3:]) })
	state := []string{head}
	for _, line := range dirty {
		state = append(state, line, fingerprint(filepath.Join(g.Dir, line[3:])))
	}
	// No other clone could fetch a commit that is on no remote.
	unpublished := []string{"rev-list", "-1", "--ignore-missing", "HEAD", entry.ID, "--branches", "--not", "--remotes", "--tags"}
	if before != "" {
		unpublished = append(unpublished, before)
	}
	private, err := g.Output(ctx, unpublished...)
	result := excludedPath{Fingerprint: project.Key(strings.Join(state, "\n"))}
	switch {
	case len(dirty) > 0 || private != "":
		result.Reason = excludedInSubmodule
	case head != entry.ID:
		result.Reason = excludedUnstaged
	}
	return result, err
}

// syncSubmodules updates the URLs of the worktree's submodules from the user's config.
// `git submodule sync` is not used, because it would change that config.
func (w *worktree) syncSubmodules(ctx context.Context) error {
	if !fileutil.Exists(w.gitPath("modules")) {
		return nil
	}
	settings, err := w.git.List(ctx, "config", "-z", "--get-regexp", `^submodule\..*\.url$`)
	for _, setting := range settings {
		name, url, _ := strings.Cut(strings.TrimPrefix(setting, "submodule."), ".url\n")
		file := w.gitPath(filepath.Join("modules", name, "config"))
		if filepath.IsLocal(name) && fileutil.Exists(file) {
			err = cmp.Or(err, w.git.Run(ctx, "config", "--file", file, "--", "remote.origin.url", url))
		}
	}
	return err
}

// statusWithNestedRepos returns the worktree's status, including the files in folders where
// somebody ran `git init`. Only clones and linked worktrees remain in its Repositories. anyID is
// the id of any object.
func (w *worktree) statusWithNestedRepos(ctx context.Context, anyID string) (git.Status, error) {
	g := w.scratchGit()
	opened := map[string]bool{}
	for {
		s, err := g.Status(ctx)
		if err != nil {
			return s, err
		}
		// git lists the files of a folder once the index has an entry in it. The placeholder itself
		// then shows as deleted.
		var placeholders []string
		for _, dir := range s.Repositories {
			if !opened[dir] && !w.isClone(ctx, dir) {
				opened[dir] = true
				placeholders = append(placeholders, "100644 "+anyID+"\t"+dir+".crux-placeholder")
			}
		}
		if placeholders == nil {
			return s, nil
		}
		if err := g.UpdateIndex(ctx, placeholders, "--replace", "--index-info"); err != nil {
			return s, err
		}
	}
}

// isClone reports whether a nested repository is a clone or a linked worktree, rather than the
// result of `git init`.
func (w *worktree) isClone(ctx context.Context, dir string) bool {
	info, err := os.Lstat(filepath.Join(w.git.Dir, dir, ".git"))
	if err != nil || !info.IsDir() {
		return true
	}
	fetched, _ := w.nestedGit(dir).Output(ctx, "for-each-ref", "--count=1", "refs/remotes")
	return fetched != ""
}

func (w *worktree) inspectClones(ctx context.Context, dirs []string) map[string]excludedPath {
	found := map[string]excludedPath{}
	for _, dir := range dirs {
		state, _ := w.nestedGit(dir).Output(ctx, "status", "--porcelain=v2", "--branch") // a broken clone counts as unchanged
		found[dir] = excludedPath{Reason: excludedClone, Fingerprint: project.Key(state)}
	}
	return found
}
