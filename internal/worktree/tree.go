package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"crux/internal/files"
)

// tree is one of crux's worktrees, locked for one caller.
type tree struct {
	repo         *Repo
	git          git
	name, gitDir string
	unlock       func()
	notes
}

// notes is what crux remembers of a worktree, in its git folder.
type notes struct {
	// Branch is that of the task begun here last.
	Branch string
	// Start is a commit that crux left HEAD detached at, and so is nobody's work.
	Start string
	// Workdir is the agent's folder, which stays even if it is empty.
	Workdir string
	// Undo is set while crux changes files. It is the tree to go back to, or "HEAD".
	Undo string
	// Copied has the files that crux copied in, and Made what the set-up changed.
	Copied map[string]bool
	Made   map[string]change
}

const notesFile = "crux.json"

// at returns the worktree of that name, unlocked, and whether it is whole.
func (r *Repo) at(name string) (t *tree, whole bool) {
	dir := r.place(name)
	t = &tree{repo: r, git: r.git, name: name, gitDir: filepath.Join(r.common, "worktrees", filepath.Base(gitDir(dir)))}
	// Left to search, git would find the user's checkout from a broken worktree.
	t.git.dir, t.git.options = dir, slices.Concat(r.git.options, []string{"--git-dir=" + t.gitDir, "--work-tree=" + dir})
	return t, json.Unmarshal([]byte(readLine(t.file(notesFile))), &t.notes) == nil
}

// file returns a path in the worktree's git folder.
func (t *tree) file(name string) string { return filepath.Join(t.gitDir, name) }

func (t *tree) note() error {
	data, err := json.Marshal(t.notes)
	if err != nil {
		return err
	}
	return files.Replace(t.file(notesFile), data, 0o600)
}

// take locks a worktree, makes it if need be, and undoes what a kill left half done.
func (r *Repo) take(ctx context.Context, name, base string) (*tree, error) {
	unlock, err := r.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	t, whole := r.at(name)
	if !whole {
		t, err = r.create(ctx, name, base)
	}
	if err == nil {
		err = errors.Join(t.mend(ctx), r.linkNeighbours())
	}
	if err != nil {
		unlock()
		return nil, fmt.Errorf("prepare the worktree %s: %w", r.place(name), err)
	}
	t.unlock = unlock
	return t, nil
}

func (t *tree) mend(ctx context.Context) error {
	if !t.linked() { // the project has been moved or copied
		if err := errors.Join(
			files.Replace(t.file("gitdir"), []byte(filepath.Join(t.git.dir, ".git")+"\n"), 0o600),
			os.WriteFile(filepath.Join(t.git.dir, ".git"), []byte("gitdir: "+t.gitDir+"\n"), 0o644),
		); err != nil {
			return err
		}
	}
	if err := clearStale(ctx, t.file("index.lock"), t.file("HEAD.lock"), t.file("ORIG_HEAD.lock"),
		filepath.Join(t.repo.common, sweptRef+t.name+".lock")); err != nil {
		return err
	}
	return t.undo(ctx)
}

func (t *tree) linked() bool { return sameFile(gitDir(t.git.dir), t.gitDir) }

// create makes a worktree without its files, which mend then checks out.
func (r *Repo) create(ctx context.Context, name, base string) (*tree, error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return nil, err
	}
	unlock, err := r.lock(ctx, listLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	dir := r.place(name)
	if err := errors.Join(r.prepareRoot(), setAside(dir), r.forget(ctx, name)); err != nil {
		return nil, err
	}
	if err := r.git.do(ctx, "worktree", "add", "--detach", "--no-checkout", dir, tip); err != nil {
		return nil, err
	}
	t, _ := r.at(name)
	t.Start, t.Undo = tip, "HEAD"
	return t, t.note()
}

// setAside frees the place of a worktree that is not whole, and keeps any files in it.
func setAside(dir string) error {
	if hollow(dir) {
		return os.RemoveAll(dir)
	}
	for n := 1; ; n++ {
		if aside := filepath.Join(filepath.Dir(dir), "_"+filepath.Base(dir)+"-"+strconv.Itoa(n)); !exists(aside) {
			return os.Rename(dir, aside)
		}
	}
}

// hollow reports a folder that has nothing, or only a worktree's link to git.
func hollow(dir string) bool {
	entries, err := os.ReadDir(dir)
	return errors.Is(err, os.ErrNotExist) ||
		err == nil && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() != ".git" || entry.IsDir() })
}

// forget removes git's record of a worktree whose folder is gone, but keeps commits
// that only its HEAD had. `git worktree prune` would also forget the user's own.
func (r *Repo) forget(ctx context.Context, name string) error {
	record := r.records()[name]
	if record == "" {
		return nil
	}
	var n notes
	head := readLine(filepath.Join(record, "HEAD"))
	known := json.Unmarshal([]byte(readLine(filepath.Join(record, notesFile))), &n) == nil
	if known && !disposable(name) && head != n.Start && !strings.HasPrefix(head, "ref:") {
		if _, err := r.shelve(ctx, name, head); err != nil {
			return err
		}
	}
	return os.RemoveAll(record)
}

// shelve puts a commit on a new branch, unless one has it. It returns a branch that does.
func (r *Repo) shelve(ctx context.Context, name, commit string) (ref string, err error) {
	ref, err = r.git.run(ctx, "for-each-ref", "--count=1", "--format=%(refname)", "--contains", commit, heads)
	for n := 1; err == nil && ref == ""; n++ {
		var taken string
		next := heads + branches + name + "/" + saved + strconv.Itoa(n)
		if taken, err = r.git.find(ctx, next); err == nil && taken == "" {
			return next, r.move(ctx, next, commit, "")
		}
	}
	return ref, err
}

// move changes a ref of crux's, if it is still at old.
func (r *Repo) move(ctx context.Context, ref, commit, old string) error {
	if err := clearStale(ctx, filepath.Join(r.common, ref+".lock")); err != nil {
		return err
	}
	return r.git.do(ctx, "update-ref", "-m", "crux", ref, commit, old)
}
