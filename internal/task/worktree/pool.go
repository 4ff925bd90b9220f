package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/project"
)

// Gates run in a pool of worktrees that no agent uses. Each holds a whole commit, the copied files
// and the output of the setup command, and nothing else.

// dependencyFolders holds the ignore patterns of the folders that are kept between uses, so that
// the setup is quick. Cargo checks for itself that its kept files are up to date.
var dependencyFolders = []string{
	"node_modules/", ".venv/", "/venv/", "**/.yarn/cache/", "**/.yarn/unplugged/", "**/vendor/bundle/",
	"**/target/*/deps/", "**/target/*/build/", "**/target/*/.fingerprint/", "**/target/*/incremental/",
}

// dependencyFiles are the files that declare dependencies. A change to one discards the
// dependencyFolders.
var dependencyFiles = []string{
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock",
	"bun.lock*", ".npmrc", ".yarnrc*",
	"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "uv.lock", "poetry.lock", "Pipfile*", "Gemfile*", "*.patch",
}

// acquireFromPool locks the first free worktree of the pool. The pool grows to the number of checks
// that run at once.
func (r *Repo) acquireFromPool(ctx context.Context, base string) (*worktree, error) {
	for n := 1; ; n++ {
		name := poolPrefix + strconv.Itoa(n)
		unlock, err := r.tryLock(name)
		if err != nil {
			return nil, err
		}
		if unlock != nil {
			return r.prepare(ctx, name, base, unlock)
		}
	}
}

// release ends a use of a pool worktree, and unlocks it.
func (w *worktree) release(ctx context.Context) {
	w.tearDown(ctx, "")
	w.unlock()
}

// checkOutClean checks out HEAD in a disposable worktree, and removes all other files except those
// that match keep.
func (w *worktree) checkOutClean(ctx context.Context, keep ...string) error {
	err := w.resetAndClean(ctx, keep)
	if err == nil || ctx.Err() != nil {
		return err
	}
	fileutil.MakeTreeWritable(w.git.Dir)
	err = w.resetAndClean(ctx, keep)
	if err == nil || ctx.Err() != nil {
		return err
	}
	// Start from an empty folder, so that nothing left by an earlier use can fail this one.
	if err := errors.Join(w.removeFiles(), os.RemoveAll(w.gitPath("index")), os.RemoveAll(w.gitPath("modules"))); err != nil {
		return err
	}
	return w.resetAndClean(ctx, keep)
}

func (w *worktree) resetAndClean(ctx context.Context, keep []string) error {
	if err := w.reset(ctx); err != nil {
		return err
	}
	clean := []string{"clean", "-q", "-ffdx"}
	for _, pattern := range keep {
		clean = append(clean, "-e", pattern)
	}
	return w.git.Run(ctx, clean...)
}

// removeFiles removes a worktree's files, also from folders that a gate has made read-only.
func (w *worktree) removeFiles() error {
	entries, err := os.ReadDir(w.git.Dir)
	for _, file := range entries {
		if file.Name() != ".git" {
			err = errors.Join(err, fileutil.RemoveTree(filepath.Join(w.git.Dir, file.Name())))
		}
	}
	return err
}

// setUp checks out a commit in a pool worktree, and runs the setup command there.
func (w *worktree) setUp(ctx context.Context, task Task, commit string, work config.Work) (*Failure, error) {
	wasUsed := w.Installed != installation{}
	failure, err := w.install(ctx, task, commit, work)
	if failure != nil && wasUsed { // the kept dependencies may be the cause, and a second install discards them
		return w.install(ctx, task, commit, work)
	}
	return failure, err
}

// install is one attempt of setUp. It keeps the dependencies of the last use if that setup passed
// and they still fit the commit.
func (w *worktree) install(ctx context.Context, task Task, commit string, work config.Work) (*Failure, error) {
	w.tearDown(ctx, "")
	var keep []string
	if w.hasDependenciesFor(ctx, commit, work) {
		keep = dependencyFolders
	} else if w.Installed == (installation{}) {
		if err := fileutil.RemoveTree(w.gitPath("modules")); err != nil {
			return nil, err
		}
	}
	w.Installed = installation{}
	if err := w.saveNotes(); err != nil {
		return nil, err
	}
	if err := w.resetPoolRepo(ctx, task.Branch, commit); err != nil {
		return nil, err
	}
	if err := w.checkOutClean(ctx, keep...); err != nil {
		return nil, err
	}
	if keep != nil { // tools keep build results in node_modules/.cache
		if err := os.RemoveAll(filepath.Join(w.git.Dir, w.repo.prefix, "node_modules", ".cache")); err != nil {
			return nil, err
		}
	}
	if err := w.copyProjectFiles(ctx, work.Copy); err != nil {
		return nil, err
	}
	if err := w.confine(task, work); err != nil {
		return nil, err
	}
	if err := w.beginUse(task, work); err != nil {
		return nil, err
	}
	if work.Setup != "" {
		if failure, err := w.runSetupCommand(ctx, task.ID, work); failure != nil || err != nil {
			return failure, err
		}
	}
	w.Installed = installation{Commit: commit, Setup: project.Key(work.Setup), Dir: w.git.Dir}
	return nil, w.saveNotes()
}

// installation records the commit, the hash of the setup command and the folder for which a pool
// worktree's dependencies were installed.
type installation struct {
	Commit string `json:"Commit"`
	Setup  string `json:"Setup"`
	Dir    string `json:"Dir"`
}

// hasDependenciesFor reports whether the installed dependencies are those that a commit declares.
// Rerunning the setup would not be enough: pip, for one, never removes a package that is no longer
// listed.
func (w *worktree) hasDependenciesFor(ctx context.Context, commit string, work config.Work) bool {
	if w.Installed.Setup != project.Key(work.Setup) || w.Installed.Dir != w.git.Dir {
		return false
	}
	changes, err := w.repo.git.DiffTrees(ctx, w.Installed.Commit, commit)
	for path := range changes {
		if matchesAny(dependencyFiles, filepath.Base(path)) || filepath.Base(filepath.Dir(path)) == "requirements" {
			return false
		}
	}
	return err == nil
}
