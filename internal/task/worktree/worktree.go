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

	"crux/internal/fileutil"
)

// tree is one of crux's worktrees, locked for one caller.
type tree struct {
	repo         *Repo
	git          git
	name, gitDir string
	// scratchIndex is the index of snapshots.
	scratchIndex string
	// logs is the folder for the logs of commands that belong to no task.
	logs   string
	unlock func()
	notes
}

// notes is what crux remembers of a worktree, in its git folder.
type notes struct {
	// Branch is that of the task begun here last.
	Branch string `json:"Branch"`
	// From is where that task's change starts.
	From string `json:"From"`
	// Released says that the task is done with the worktree.
	Released bool `json:"Released"`
	// Start is a commit that crux left HEAD detached at, and so is nobody's work.
	Start string `json:"Start"`
	// Workdir is the agent's folder, which stays even if it is empty.
	Workdir string `json:"Workdir"`
	// Undo is set while crux changes files. It is the tree to go back to, or "HEAD".
	Undo string `json:"Undo"`
	// Copied has the files that crux copied in, and Made what the set-up changed.
	Copied map[string]bool    `json:"Copied"`
	Made   map[string]entries `json:"Made"`
	// Loose has what no commit takes, by path.
	Loose map[string]loose `json:"Loose"`
	// Stashes are those from before the task.
	Stashes []stashEntry `json:"Stashes"`
	// Aside has what was moved out, until the next Begin reports it.
	Aside []Aside `json:"Aside"`
	// Installed is for a worktree of the pool.
	Installed installation `json:"Installed"`
}

const notesFile = "crux.json"

// at returns the worktree of that name, unlocked, and whether it is whole.
func (r *Repo) at(name string) (t *tree, whole bool) {
	dir := r.place(name)
	t = &tree{repo: r, git: r.git, name: name, gitDir: filepath.Join(r.common, "worktrees", filepath.Base(gitDir(dir)))}
	if inPool(name) {
		t.gitDir = filepath.Join(dir, ".git")
	}
	// Left to search, git would find the user's checkout from a broken worktree.
	t.git.dir = dir
	t.git.options = slices.Concat(r.git.options, wholeTree, []string{"--git-dir=" + t.gitDir, "--work-tree=" + dir})
	t.git.options = append(t.git.options, diskOptions(dir)...)
	t.scratchIndex = t.file("crux-index")
	return t, json.Unmarshal([]byte(readLine(t.file(notesFile))), &t.notes) == nil
}

// diskOptions has git go by what a worktree's disk can do, whatever the settings say.
// Otherwise a new script could not be run, and a rename in case would be a deletion.
func diskOptions(dir string) (options []string) {
	plain := filepath.Join(dir, ".git")
	if isFolder(plain) {
		plain = filepath.Join(plain, notesFile)
	}
	info, err := os.Stat(plain)
	if err != nil {
		return nil
	}
	if info.Mode()&0o100 == 0 { // a disk with no modes, such as a Windows drive, shows every file as executable
		options = append(options, "-c", "core.fileMode=true")
	}
	if !exists(filepath.Join(dir, ".GIT")) {
		options = append(options, "-c", "core.ignoreCase=false")
	}
	return options
}

// file returns a path in the worktree's git folder.
func (t *tree) file(name string) string { return filepath.Join(t.gitDir, name) }

func (t *tree) note() error {
	data, err := json.Marshal(t.notes)
	if err != nil {
		return err
	}
	return fileutil.Replace(t.file(notesFile), data, 0o600)
}

// take locks a worktree, makes it if need be, and undoes what a kill left half done.
func (r *Repo) take(ctx context.Context, name, base string) (*tree, error) {
	unlock, err := r.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	return r.prepare(ctx, name, base, unlock)
}

// prepare is take for a worktree that is locked.
func (r *Repo) prepare(ctx context.Context, name, base string, unlock func()) (t *tree, err error) {
	t, whole := r.at(name)
	if !whole {
		t, err = r.create(ctx, name, base)
	}
	if err == nil {
		err = errors.Join(t.mend(ctx, base), r.linkNeighbours())
	}
	if err != nil {
		unlock()
		return nil, fmt.Errorf("prepare the worktree %s: %w", r.place(name), err)
	}
	t.unlock = unlock
	return t, nil
}

func (t *tree) mend(ctx context.Context, base string) error {
	if inPool(t.name) { // each use renews it
		return nil
	}
	if !t.linked() { // the project has been moved or copied
		if err := errors.Join(
			fileutil.Replace(t.file("gitdir"), []byte(filepath.Join(t.git.dir, ".git")+"\n"), 0o600),
			os.WriteFile(filepath.Join(t.git.dir, ".git"), []byte("gitdir: "+t.gitDir+"\n"), 0o644),
		); err != nil {
			return err
		}
	}
	if err := clearStale(ctx, t.file("index.lock"), t.file("HEAD.lock"), t.file("ORIG_HEAD.lock"),
		filepath.Join(t.repo.common, sweptRef+t.name+".lock")); err != nil {
		return err
	}
	if err := t.linkFilterFolders(); err != nil {
		return err
	}
	if err := t.undo(ctx); err != nil {
		return t.startOver(ctx, err, base)
	}
	return nil
}

// detach points HEAD at a commit, and changes no file.
func (t *tree) detach(ctx context.Context, commit string) error {
	return t.git.do(ctx, "update-ref", "--no-deref", "HEAD", commit)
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
	if err := r.prepareRoot(); err != nil {
		return nil, err
	}
	if inPool(name) {
		return r.createInPool(name)
	}
	dir := r.place(name)
	aside, err := setAside(dir)
	if err := errors.Join(err, r.forget(ctx, name)); err != nil {
		return nil, err
	}
	g := r.git
	g.options = slices.Concat(g.options, wholeTree)
	if err := g.do(ctx, "worktree", "add", "--detach", "--no-checkout", dir, tip); err != nil {
		return nil, err
	}
	t, _ := r.at(name)
	t.Start = tip
	t.Undo = "HEAD"
	if aside != "" {
		t.Aside = []Aside{{Dir: aside, Cause: "the worktree had lost its link to git"}}
	}
	return t, t.note()
}

// setAside frees the place of a worktree that is not whole. It returns where its files are now, if it had any.
func setAside(dir string) (string, error) {
	if hollow(dir) {
		return "", os.RemoveAll(dir)
	}
	aside := asideOf(dir)
	return aside, os.Rename(dir, aside)
}

// asideOf returns a free place beside a worktree.
func asideOf(dir string) string {
	for n := 1; ; n++ {
		if aside := filepath.Join(filepath.Dir(dir), "_"+filepath.Base(dir)+"-"+strconv.Itoa(n)); !exists(aside) {
			return aside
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
		if err := r.shelve(ctx, name, head); err != nil {
			return err
		}
	}
	return os.RemoveAll(record)
}
