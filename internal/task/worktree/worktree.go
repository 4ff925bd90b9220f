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
	"crux/internal/proc"
	"crux/internal/sandbox"
	"crux/internal/task/worktree/git"
)

// worktree is one of crux's worktrees: an agent's, a reviewer's or one of the pool. acquire returns
// it locked for one caller.
type worktree struct {
	repo         *Repo
	git          git.Client
	name, gitDir string
	// scratchIndex is the path of the index that snapshots use instead of the agent's.
	scratchIndex string
	// logDir is the folder for the logs of commands that belong to no task.
	logDir string
	// logSuffix follows the name of each command in its log. isExcused, if set, lets the gates go on after a failure.
	logSuffix string
	isExcused func(Failure) bool
	// sandbox confines the commands that run here; nil for none.
	sandbox *sandbox.Sandbox
	unlock  func()
	notes
}

// notes is what crux stores about a worktree, in notesFile in the worktree's git folder.
type notes struct {
	// Branch is the branch of the task that began here last.
	Branch string `json:"Branch"`
	// TaskStart is the commit from which that task's change starts.
	TaskStart string `json:"From"`
	// IsReleased is true once that task no longer needs the worktree.
	IsReleased bool `json:"Released"`
	// DetachedAt is the commit at which crux detached HEAD. While HEAD is there, it holds nobody's
	// work.
	DetachedAt string `json:"Start"`
	// Workdir is the agent's folder in the worktree, which is kept even if it is empty.
	Workdir string `json:"Workdir"`
	// Undo is set while crux changes files. It is the tree to restore after a kill, or "HEAD".
	Undo string `json:"Undo"`
	// Copied holds the files that crux copied in, and SetupChanges those that the setup command
	// changed.
	Copied       map[string]bool           `json:"Copied"`
	SetupChanges map[string]git.FileChange `json:"Made"`
	// Excluded holds the paths that are left out of commits.
	Excluded map[string]excludedPath `json:"Loose"`
	// Stashes is the stash list as it was when the task began.
	Stashes []stashEntry `json:"Stashes"`
	// MovedFiles lists what was moved out of the worktree, until Begin or CommitWork reports it.
	MovedFiles []MovedFiles `json:"Aside"`
	// Installed is only set for a pool worktree.
	Installed installation `json:"Installed"`
}

const notesFile = "crux.json"

// load returns the named worktree without locking it. isIntact is false if its notes cannot be
// read, as when it does not exist.
func (r *Repo) load(name string) (w *worktree, isIntact bool) {
	dir := r.dirOf(name)
	w = &worktree{repo: r, git: r.git, name: name, gitDir: filepath.Join(r.commonDir, "worktrees", filepath.Base(gitDir(dir)))}
	if isInPool(name) {
		w.gitDir = filepath.Join(dir, ".git")
	}
	// The folders are named explicitly. From a broken worktree, git's own search could find the
	// user's checkout.
	w.git.Dir = dir
	w.git.Options = slices.Concat(r.git.Options, wholeTreeOptions, []string{"--git-dir=" + w.gitDir, "--work-tree=" + dir})
	w.git.Options = append(w.git.Options, diskOptions(dir)...)
	w.scratchIndex = w.gitPath("crux-index")
	return w, json.Unmarshal([]byte(readText(w.gitPath(notesFile))), &w.notes) == nil
}

// diskOptions returns git options that match what the worktree's disk supports, whatever the user's
// config says. Otherwise a new script could lose its executable bit, and a rename that only changes
// case would be a deletion.
func diskOptions(dir string) (options []string) {
	probe := filepath.Join(dir, ".git")
	if isFolder(probe) {
		probe = filepath.Join(probe, notesFile)
	}
	info, err := os.Stat(probe)
	if err != nil {
		return nil
	}
	// A disk without modes, such as a Windows drive, shows every file as executable.
	if info.Mode()&0o100 == 0 {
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

// acquire locks a worktree, creates it if it is missing, and undoes what a killed process left half
// done.
func (r *Repo) acquire(ctx context.Context, name, base string) (*worktree, error) {
	unlock, err := r.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	return r.prepare(ctx, name, base, unlock)
}

// prepare is acquire for a worktree whose lock the caller has taken. On failure it releases the
// lock.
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

// repair makes a worktree usable after a kill, or after the project has moved.
func (w *worktree) repair(ctx context.Context, base string) error {
	if isInPool(w.name) { // each use resets a pool worktree anyway
		return nil
	}
	if w.Undo != "" { // a killed supervisor's setup command may still be changing files
		if err := proc.Terminate(proc.Family{Mark: w.setupMark()}); err != nil {
			return err
		}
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

// detach points HEAD at a commit. It changes no file.
func (w *worktree) detach(ctx context.Context, commit string) error {
	return w.git.Run(ctx, "update-ref", "--no-deref", "HEAD", commit)
}

// isLinked reports whether the worktree's .git file points at its git folder.
func (w *worktree) isLinked() bool { return sameFile(gitDir(w.git.Dir), w.gitDir) }

// create makes a worktree without its files. repair then checks them out.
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
		w.MovedFiles = []MovedFiles{{Dir: aside, Cause: "the worktree had lost its link to git"}}
	}
	return w, w.saveNotes()
}

// unregister removes the admin dir of a worktree whose folder is gone. It first saves any commits
// that only the worktree's HEAD has. `git worktree prune` is not used, because it would also
// unregister the user's worktrees.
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

// wholeTreeOptions turn off, in crux's worktrees, the settings that make git skip or refuse a file.
var wholeTreeOptions = []string{
	"-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false", "-c", "core.untrackedCache=false",
	"-c", "core.ignoreStat=false", "-c", "core.checkStat=default", "-c", "core.trustctime=true", "-c", "core.safecrlf=false",
}

func (w *worktree) isOnBranch(branch string) bool {
	return readText(w.gitPath("HEAD")) == "ref: "+heads+branch
}
