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

// Gates run in a pool of worktrees that no agent has. Each holds a whole commit, the
// copied files and what the set-up makes of them, and nothing else.

// installed has the ignore patterns of what stays between uses, so that a set-up is quick.
// Cargo checks by itself that what it keeps is up to date.
var installed = []string{
	"node_modules/", ".venv/", "/venv/", "**/.yarn/cache/", "**/.yarn/unplugged/", "**/vendor/bundle/",
	"**/target/*/deps/", "**/target/*/build/", "**/target/*/.fingerprint/", "**/target/*/incremental/",
}

// dependencyFiles say what is to be installed.
var dependencyFiles = []string{
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", "bun.lock*", ".npmrc", ".yarnrc*",
	"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "uv.lock", "poetry.lock", "Pipfile*", "Gemfile*", "*.patch",
}

// takeFromPool locks the first of the pool's worktrees that is free. The pool grows to
// the number of checks that run at once.
func (r *Repo) takeFromPool(ctx context.Context, base string) (*tree, error) {
	for n := 1; ; n++ {
		name := poolTree + strconv.Itoa(n)
		unlock, err := r.tryLock(name)
		if err != nil {
			return nil, err
		}
		if unlock != nil {
			return r.prepare(ctx, name, base, unlock)
		}
	}
}

// fill makes the files of a disposable worktree those of HEAD, and no others but those that match keep.
func (t *tree) fill(ctx context.Context, keep ...string) error {
	err := t.refill(ctx, keep)
	if err == nil || ctx.Err() != nil {
		return err
	}
	fileutil.OpenUp(t.git.dir)
	if err := t.refill(ctx, keep); err == nil || ctx.Err() != nil {
		return err
	}
	// Whatever else an earlier use has left must not fail this one.
	if err := errors.Join(t.empty(), os.RemoveAll(t.file("index")), os.RemoveAll(t.file("modules"))); err != nil {
		return err
	}
	return t.refill(ctx, keep)
}

func (t *tree) refill(ctx context.Context, keep []string) error {
	if err := t.reset(ctx); err != nil {
		return err
	}
	clean := []string{"clean", "-q", "-ffdx"}
	for _, pattern := range keep {
		clean = append(clean, "-e", pattern)
	}
	return t.git.do(ctx, clean...)
}

// empty removes a worktree's files, also from folders that a gate has made read-only.
func (t *tree) empty() error {
	entries, err := os.ReadDir(t.git.dir)
	for _, file := range entries {
		if file.Name() != ".git" {
			err = errors.Join(err, fileutil.RemoveTree(filepath.Join(t.git.dir, file.Name())))
		}
	}
	return err
}

// setUp fills a worktree of the pool with a commit, and runs the set-up there.
func (t *tree) setUp(ctx context.Context, task Task, commit string, work config.Work) (*Failure, error) {
	used := t.Installed != installation{}
	failure, err := t.install(ctx, task, commit, work)
	if failure != nil && used { // what has stayed may be the cause, and goes now
		return t.install(ctx, task, commit, work)
	}
	return failure, err
}

// install keeps what the last use has installed, if its set-up passed.
func (t *tree) install(ctx context.Context, task Task, commit string, work config.Work) (*Failure, error) {
	var keep []string
	if t.installedFor(ctx, commit, work) {
		keep = installed
	} else if t.Installed == (installation{}) {
		if err := fileutil.RemoveTree(t.file("modules")); err != nil {
			return nil, err
		}
	}
	t.Installed = installation{}
	if err := t.note(); err != nil {
		return nil, err
	}
	if err := t.renew(ctx, task.Branch, commit); err != nil {
		return nil, err
	}
	if err := t.fill(ctx, keep...); err != nil {
		return nil, err
	}
	if keep != nil { // where tools keep what they have built
		if err := os.RemoveAll(filepath.Join(t.git.dir, t.repo.prefix, "node_modules", ".cache")); err != nil {
			return nil, err
		}
	}
	if err := t.copyIn(ctx, work.Copy); err != nil {
		return nil, err
	}
	if work.Setup != "" {
		if failure, err := t.run(ctx, task.ID, setupOf(work)); failure != nil || err != nil {
			return failure, err
		}
	}
	t.Installed = installation{Commit: commit, Setup: project.Key(work.Setup), Dir: t.git.dir}
	return nil, t.note()
}

// installation is what the dependencies in a worktree of the pool were installed for.
type installation struct {
	Commit string `json:"Commit"`
	Setup  string `json:"Setup"`
	Dir    string `json:"Dir"`
}

// installedFor reports that the installed dependencies are those that a commit asks for.
// pip, for one, removes no package that is no longer asked for.
func (t *tree) installedFor(ctx context.Context, commit string, work config.Work) bool {
	if t.Installed.Setup != project.Key(work.Setup) || t.Installed.Dir != t.git.dir {
		return false
	}
	changes, err := t.repo.git.changes(ctx, t.Installed.Commit, commit)
	for path := range changes {
		if matchesAny(dependencyFiles, filepath.Base(path)) || filepath.Base(filepath.Dir(path)) == "requirements" {
			return false
		}
	}
	return err == nil
}
