package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
)

// Each worktree of the pool is a repository of its own, which reads the user's objects
// and settings. What runs there is a task's code that has not passed yet, and in a
// linked worktree its installers would change the user's hooks, config, stash and refs.

// filterFolders are where filters keep their keys and files, in a git folder.
var filterFolders = []string{"git-crypt", "crypt", "lfs"}

// createInPool makes a worktree that renew then makes a repository of.
func (r *Repo) createInPool(name string) (*worktree, error) {
	w, _ := r.load(name)
	if err := errors.Join(fileutil.RemoveTree(w.git.Dir), os.MkdirAll(w.gitDir, 0o755), w.saveNotes()); err != nil {
		return nil, err
	}
	w, _ = r.load(name)
	return w, nil
}

// resetPoolRepo makes the repository as a fresh clone would be, with branch checked out at commit.
// Only the index and the submodules' objects stay. No file changes.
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

// refFiles returns the user's refs as files of a git folder.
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

// configFiles returns those that git reads in the user's checkout, and would not in
// another repository: its own, and those whose includeIf holds there.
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

func poolConfig(files []string, commit string) string {
	lines := []string{"[include]"}
	for _, file := range files {
		lines = append(lines, `path = "`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(file)+`"`)
	}
	lines = append(lines, "[gc]", "auto = 0", "[core]", "bare = false", "sparseCheckout = false")
	if len(commit) == 64 {
		lines = append(lines, "repositoryformatversion = 1", "[extensions]", "objectformat = sha256")
	} else {
		lines = append(lines, "repositoryformatversion = 0")
	}
	return strings.Join(lines, "\n")
}

// linkFilterFolders gives a worktree those of the checkout that the user has unlocked.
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

// exportObjects gives the user's repository the objects of a tree that only the pool has.
func (w *worktree) exportObjects(ctx context.Context, tree string) error {
	packPrefix := filepath.Join(w.repo.commonDir, "objects", "pack", "pack")
	return w.git.WithInput(tree+"\n").Run(ctx, "pack-objects", "-q", "--revs", "--local", "--non-empty", packPrefix)
}
