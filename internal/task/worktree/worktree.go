package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/task/worktree/git"
)

// worktree is one of crux's worktrees, locked for one caller.
type worktree struct {
	repo         *Repo
	git          git.Client
	name, gitDir string
	// scratchIndex is the index of snapshots.
	scratchIndex string
	// logDir is the folder for the logs of commands that belong to no task.
	logDir string
	unlock func()
	notes
}

// notes is what crux remembers of a worktree, in its git folder.
type notes struct {
	// Branch is that of the task begun here last.
	Branch string `json:"Branch"`
	// TaskStart is where that task's change starts.
	TaskStart string `json:"From"`
	// IsReleased says that the task is done with the worktree.
	IsReleased bool `json:"Released"`
	// DetachedAt is a commit that crux left HEAD detached at, and so is nobody's work.
	DetachedAt string `json:"Start"`
	// Workdir is the agent's folder, which stays even if it is empty.
	Workdir string `json:"Workdir"`
	// Undo is set while crux changes files. It is the tree to go back to, or "HEAD".
	Undo string `json:"Undo"`
	// Copied has the files that crux copied in, and Made what the set-up changed.
	Copied       map[string]bool           `json:"Copied"`
	SetupChanges map[string]git.FileChange `json:"Made"`
	// Excluded has what no commit takes, by path.
	Excluded map[string]excludedPath `json:"Loose"`
	// Stashes are those from before the task.
	Stashes []stashEntry `json:"Stashes"`
	// MovedFiles has what was moved out, until the next Begin reports it.
	MovedFiles []Aside `json:"Aside"`
	// Installed is for a worktree of the pool.
	Installed installation `json:"Installed"`
}

const notesFile = "crux.json"

// load returns the worktree of that name, unlocked, and whether it is whole.
func (r *Repo) load(name string) (w *worktree, isIntact bool) {
	dir := r.dirOf(name)
	w = &worktree{repo: r, git: r.git, name: name, gitDir: filepath.Join(r.commonDir, "worktrees", filepath.Base(gitDir(dir)))}
	if isInPool(name) {
		w.gitDir = filepath.Join(dir, ".git")
	}
	// Left to search, git would find the user's checkout from a broken worktree.
	w.git.Dir = dir
	w.git.Options = slices.Concat(r.git.Options, wholeTreeOptions, []string{"--git-dir=" + w.gitDir, "--work-tree=" + dir})
	w.git.Options = append(w.git.Options, diskOptions(dir)...)
	w.scratchIndex = w.gitPath("crux-index")
	return w, json.Unmarshal([]byte(readText(w.gitPath(notesFile))), &w.notes) == nil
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
	if !fileutil.Exists(filepath.Join(dir, ".GIT")) {
		options = append(options, "-c", "core.ignoreCase=false")
	}
	return options
}

// gitPath returns a path in the worktree's git folder.
func (w *worktree) gitPath(name string) string { return filepath.Join(w.gitDir, name) }

func (w *worktree) saveNotes() error {
	data, err := json.Marshal(w.notes)
	if err != nil {
		return err
	}
	return fileutil.Replace(w.gitPath(notesFile), data, 0o600)
}

// acquire locks a worktree, makes it if need be, and undoes what a kill left half done.
func (r *Repo) acquire(ctx context.Context, name, base string) (*worktree, error) {
	unlock, err := r.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	return r.prepare(ctx, name, base, unlock)
}

// prepare is take for a worktree that is locked.
func (r *Repo) prepare(ctx context.Context, name, base string, unlock func()) (*worktree, error) {
	w, err := r.loadOrCreate(ctx, name, base)
	if err != nil {
		unlock()
		return nil, fmt.Errorf("prepare the worktree %s: %w", r.dirOf(name), err)
	}
	w.unlock = unlock
	return w, nil
}

func (r *Repo) loadOrCreate(ctx context.Context, name, base string) (w *worktree, err error) {
	w, isIntact := r.load(name)
	if !isIntact {
		if w, err = r.create(ctx, name, base); err != nil {
			return nil, err
		}
	}
	return w, errors.Join(w.repair(ctx, base), r.linkSiblings())
}

func (w *worktree) repair(ctx context.Context, base string) error {
	if isInPool(w.name) { // each use renews it
		return nil
	}
	if !w.isLinked() { // the project has been moved or copied
		err := errors.Join(
			fileutil.Replace(w.gitPath("gitdir"), []byte(filepath.Join(w.git.Dir, ".git")+"\n"), 0o600),
			os.WriteFile(filepath.Join(w.git.Dir, ".git"), []byte("gitdir: "+w.gitDir+"\n"), 0o644),
		)
		if err != nil {
			return err
		}
	}
	sweptLock := filepath.Join(w.repo.commonDir, sweptRefs+w.name+".lock")
	err := removeStaleLocks(ctx, w.gitPath("index.lock"), w.gitPath("HEAD.lock"), w.gitPath("ORIG_HEAD.lock"), sweptLock)
	if err != nil {
		return err
	}
	if err := w.linkFilterFolders(); err != nil {
		return err
	}
	if err := w.undo(ctx); err != nil {
		return w.startOver(ctx, err, base)
	}
	return nil
}

// detach points HEAD at a commit, and changes no file.
func (w *worktree) detach(ctx context.Context, commit string) error {
	return w.git.Run(ctx, "update-ref", "--no-deref", "HEAD", commit)
}

func (w *worktree) isLinked() bool { return sameFile(gitDir(w.git.Dir), w.gitDir) }

// create makes a worktree without its files, which mend then checks out.
func (r *Repo) create(ctx context.Context, name, base string) (*worktree, error) {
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
	if isInPool(name) {
		return r.createInPool(name)
	}
	dir := r.dirOf(name)
	aside, err := clearDir(dir)
	if err := errors.Join(err, r.unregister(ctx, name)); err != nil {
		return nil, err
	}
	g := r.git
	g.Options = slices.Concat(g.Options, wholeTreeOptions)
	if err := g.Run(ctx, "worktree", "add", "--detach", "--no-checkout", dir, tip); err != nil {
		return nil, err
	}
	w, _ := r.load(name)
	w.DetachedAt = tip
	w.Undo = "HEAD"
	if aside != "" {
		w.MovedFiles = []Aside{{Dir: aside, Cause: "the worktree had lost its link to git"}}
	}
	return w, w.saveNotes()
}

// unregister removes git's record of a worktree whose folder is gone, but keeps commits
// that only its HEAD had. `git worktree prune` would also forget the user's own.
func (r *Repo) unregister(ctx context.Context, name string) error {
	adminDir := r.adminDirs()[name]
	if adminDir == "" {
		return nil
	}
	var n notes
	head := readText(filepath.Join(adminDir, "HEAD"))
	hasNotes := json.Unmarshal([]byte(readText(filepath.Join(adminDir, notesFile))), &n) == nil
	hasDetachedWork := head != n.DetachedAt && !strings.HasPrefix(head, "ref:")
	if hasNotes && hasDetachedWork && !isDisposable(name) {
		if err := r.saveOnBranch(ctx, name, head); err != nil {
			return err
		}
	}
	return os.RemoveAll(adminDir)
}

// wholeTreeOptions turns off, in crux's own worktrees, the settings by which git overlooks or refuses a file.
var wholeTreeOptions = []string{
	"-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false", "-c", "core.untrackedCache=false",
	"-c", "core.ignoreStat=false", "-c", "core.checkStat=default", "-c", "core.trustctime=true", "-c", "core.safecrlf=false",
}

func (w *worktree) isOnBranch(branch string) bool {
	return readText(w.gitPath("HEAD")) == "ref: "+heads+branch
}
