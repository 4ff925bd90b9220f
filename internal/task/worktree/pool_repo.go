package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/fileutil/gitconfig"
)

// Each worktree of the pool is a separate repository, which reads the user's objects and config. It
// runs a task's code before that has passed. In a linked worktree, that code's installers could
// change the user's hooks, config, stash and refs.

// filterFolders are the folders inside a git folder in which filters keep their keys and files.
var filterFolders = []string{"git-crypt", "crypt", "lfs"}

// createInPool creates an empty pool worktree. resetPoolRepo later makes it a repository.
func (r *Repo) createInPool(name string) (*worktree, error) {
	w, _ := r.load(name)
	if err := errors.Join(fileutil.RemoveTree(w.git.Dir), os.MkdirAll(w.gitDir, 0o755), w.saveNotes()); err != nil {
		return nil, err
	}
	w, _ = r.load(name)
	return w, nil
}

// resetPoolRepo makes the git folder like that of a fresh clone, with branch checked out at commit.
// It keeps only the index, the submodules' objects and the notes. It changes no file in the
// worktree.
func (w *worktree) resetPoolRepo(ctx context.Context, branch, commit string) error {
	old, err := os.ReadDir(w.gitDir)
	for _, entry := range old {
		name := entry.Name()
		if name != "index" && name != "modules" && name != notesFile {
			err = errors.Join(err, fileutil.RemoveTree(w.gitPath(name)))
		}
	}
	if err != nil {
		return err
	}
	if err := w.repo.setRef(ctx, poolRefs+w.name, commit); err != nil {
		return err
	}
	contents, err := w.repo.refFiles(ctx)
	if err != nil {
		return err
	}
	settings, err := w.repo.configFiles(ctx)
	if err != nil {
		return err
	}
	contents["HEAD"] = "ref: " + heads + branch
	contents[heads+branch] = commit
	contents["config"] = poolConfig(settings, commit)
	contents["objects/info/alternates"] = filepath.Join(w.repo.commonDir, "objects")
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		contents[name] = readText(filepath.Join(w.repo.commonDir, name))
	}
	for name, text := range contents {
		if text != "" {
			path := w.gitPath(name)
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text+"\n"), 0o600))
		}
	}
	return errors.Join(err, os.Mkdir(w.gitPath("hooks"), 0o755), w.linkFilterFolders())
}

// refFiles returns the user's refs as the files of a git folder, in a map from name to content.
func (r *Repo) refFiles(ctx context.Context) (map[string]string, error) {
	refs, err := r.git.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)",
		heads, "refs/tags", "refs/remotes", "refs/notes", "refs/replace")
	contents := map[string]string{}
	var packed []string
	for line := range strings.Lines(refs) {
		if f := strings.Fields(line); len(f) == 3 {
			contents[f[1]] = "ref: " + f[2]
		} else {
			packed = append(packed, strings.TrimSpace(line))
		}
	}
	contents["packed-refs"] = strings.Join(packed, "\n")
	return contents, err
}

// configFiles returns the config files that git reads in the user's checkout but would not read in
// another repository: the checkout's own, and those included by an includeIf that matches it.
func (r *Repo) configFiles(ctx context.Context) (files []string, err error) {
	fields, err := r.git.List(ctx, "config", "-z", "--list", "--name-only", "--show-scope", "--show-origin")
	seen := map[string]bool{}
	var lastScope, lastKey string
	for entry := range slices.Chunk(fields, 3) {
		scope := entry[0]
		origin := entry[1]
		key := entry[2]
		file, isFile := strings.CutPrefix(origin, "file:")
		isCheckoutsOwn := scope != lastScope && (scope == "local" || scope == "worktree")
		isIncluded := strings.HasPrefix(lastKey, "includeif.")
		if isFile && !seen[file] && (isCheckoutsOwn || isIncluded) {
			files = append(files, absPath(r.git.Dir, file))
		}
		seen[file] = true
		lastScope = scope
		lastKey = key
	}
	return files, err
}

// poolConfig returns the config of a pool repository, which includes the given files. The length of
// commit shows the hash algorithm.
func poolConfig(files []string, commit string) string {
	lines := []string{"[include]"}
	for _, file := range files {
		lines = append(lines, "path = "+gitconfig.Quote(file))
	}
	lines = append(lines, "[gc]", "auto = 0", "[core]", "bare = false", "sparseCheckout = false")
	if len(commit) == 64 {
		lines = append(lines, "repositoryformatversion = 1", "[extensions]", "objectformat = sha256")
	} else {
		lines = append(lines, "repositoryformatversion = 0")
	}
	return strings.Join(lines, "\n")
}

// linkFilterFolders links the checkout's filterFolders into the worktree, so that a repository that
// the user has unlocked is unlocked there too.
func (w *worktree) linkFilterFolders() (err error) {
	for _, name := range filterFolders {
		for _, dir := range []string{w.repo.checkoutGitDir(), w.repo.commonDir} {
			folder := filepath.Join(dir, name)
			if !fileutil.Exists(folder) {
				continue
			}
			if !sameFile(folder, w.gitPath(name)) {
				err = errors.Join(err, os.RemoveAll(w.gitPath(name)), os.Symlink(folder, w.gitPath(name)))
			}
			break
		}
	}
	return err
}

// exportObjects copies the objects of a tree that only this pool repository has into the user's
// repository.
func (w *worktree) exportObjects(ctx context.Context, tree string) error {
	packPrefix := filepath.Join(w.repo.commonDir, "objects", "pack", "pack")
	return w.git.WithInput(tree+"\n").Run(ctx, "pack-objects", "-q", "--revs", "--local", "--non-empty", packPrefix)
}
