package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Each worktree of the pool is a repository of its own, which reads the user's objects
// and settings. What runs there is a task's code that has not passed yet, and in a
// linked worktree its installers would change the user's hooks, config, stash and refs.

// filterFolders are where filters keep their keys and files, in a git folder.
var filterFolders = []string{"git-crypt", "crypt", "lfs"}

func inPool(name string) bool { return strings.HasPrefix(name, poolTree) }

// createInPool makes a worktree that renew then makes a repository of.
func (r *Repo) createInPool(name string) (*tree, error) {
	t, _ := r.at(name)
	if err := errors.Join(removeTree(t.git.dir), os.MkdirAll(t.gitDir, 0o755), t.note()); err != nil {
		return nil, err
	}
	t, _ = r.at(name)
	return t, nil
}

// renew makes the repository as a fresh clone would be, with branch checked out at commit.
// Only the index and the submodules' objects stay. No file changes.
func (t *tree) renew(ctx context.Context, branch, commit string) error {
	old, err := os.ReadDir(t.gitDir)
	for _, entry := range old {
		if name := entry.Name(); name != "index" && name != "modules" && name != notesFile {
			err = errors.Join(err, removeTree(t.file(name)))
		}
	}
	if err != nil {
		return err
	}
	refs, err := t.repo.git.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", heads, "refs/tags", "refs/remotes", "refs/notes", "refs/replace")
	if err != nil {
		return err
	}
	common := t.repo.common
	contents := map[string]string{
		"HEAD":                    "ref: " + heads + branch,
		"config":                  poolConfig(common, commit),
		"objects/info/alternates": filepath.Join(common, "objects"),
		"packed-refs":             refs,
		heads + branch:            commit,
		"shallow":                 readLine(filepath.Join(common, "shallow")),
		"info/exclude":            readLine(filepath.Join(common, "info", "exclude")),
		"info/attributes":         readLine(filepath.Join(common, "info", "attributes")),
	}
	for name, text := range contents {
		if text != "" {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(t.file(name)), 0o755), os.WriteFile(t.file(name), []byte(text+"\n"), 0o600))
		}
	}
	return errors.Join(err, os.Mkdir(t.file("hooks"), 0o755), t.linkFilterFolders())
}

func poolConfig(common, commit string) string {
	format := "repositoryformatversion = 0"
	if len(commit) == 64 {
		format = "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256"
	}
	path := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(common, "config"))
	return fmt.Sprintf("[include]\npath = \"%s\"\n[gc]\nauto = 0\n[core]\nbare = false\nsparseCheckout = false\n%s", path, format)
}

// linkFilterFolders gives a worktree those of the checkout that the user has unlocked.
func (t *tree) linkFilterFolders() (err error) {
	for _, name := range filterFolders {
		for _, dir := range []string{t.repo.ownGitDir(), t.repo.common} {
			folder := filepath.Join(dir, name)
			if !exists(folder) {
				continue
			}
			if !sameFile(folder, t.file(name)) {
				err = errors.Join(err, os.RemoveAll(t.file(name)), os.Symlink(folder, t.file(name)))
			}
			break
		}
	}
	return err
}

// export gives the user's repository the objects of a tree that only the pool has.
func (t *tree) export(ctx context.Context, tree string) error {
	return t.git.with(tree+"\n").do(ctx, "pack-objects", "-q", "--revs", "--local", "--non-empty", filepath.Join(t.repo.common, "objects", "pack", "pack"))
}
