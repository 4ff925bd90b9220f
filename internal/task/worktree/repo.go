// Package worktree gives each agent a git worktree, and takes a task's change
// through its gates to the base. It is the only code that knows git.
//
// Every method is safe to repeat after a kill, and to call for different agents at
// once. crux's own git commands run no hooks and ask nothing: Check runs the commit
// hooks, and Sign signs.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
)

const heads = "refs/heads/"

// Repo is the git repository that holds a project.
type Repo struct {
	project project.Project
	// git runs in the user's checkout.
	git git
	// prefix is the project's folder in a checkout, and common the shared .git.
	prefix, commonDir string
	// isMirror says that it is a node's, which has no checkout; git runs in common.
	isMirror bool
}

// Open finds the repository of a project.
func Open(ctx context.Context, proj project.Project) (*Repo, error) {
	if err := requireGit(); err != nil {
		return nil, err
	}
	g := git{dir: string(proj), mark: processMarkPrefix(proj) + "git"}
	out, err := g.run(ctx, "rev-parse", "--show-toplevel", "--show-prefix", "--git-common-dir")
	if err != nil {
		if bare := explainBareRepo(ctx, g); bare != nil {
			return nil, bare
		}
	}
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return nil, fmt.Errorf("%s is not a git repository, which worktrees need; run `git init` there and make a commit", proj)
	} else if err != nil {
		return nil, fmt.Errorf("open the repository of %s: %w", proj, err)
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 3 {
		return nil, fmt.Errorf("git cannot list a worktree in %q; rename the folder, without a line break", proj)
	}
	r := &Repo{project: proj, prefix: filepath.Clean(lines[1])}
	if r.commonDir, err = filepath.EvalSymlinks(absPath(string(proj), lines[2])); err != nil {
		return nil, err
	}
	g.dir = lines[0]
	if last, err := g.run(ctx, "for-each-ref", "--count=1", heads); err != nil {
		return nil, err
	} else if head, _ := g.find(ctx, "HEAD"); last == "" && head == "" {
		return nil, noCommitError(g.dir)
	}
	g.identify(ctx)
	r.git = g
	return r, ctx.Err()
}

func requireGit() error {
	if _, err := exec.LookPath("git"); err != nil {
		return errors.New("worktrees need git, which is not on the PATH; install it")
	}
	return nil
}

func noCommitError(where string) error {
	return fmt.Errorf("%s has no commit yet for a worktree to start from; make one with `git add -A && git commit`", where)
}

// checkout is any worktree of the repository, the user's own included.
type checkout struct{ dir, branch string }

func (r *Repo) checkouts(ctx context.Context) (all []checkout, err error) {
	unlock, err := r.lock(ctx, listLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	out, err := r.git.run(ctx, "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(out, "\n") {
		if dir, ok := strings.CutPrefix(line, "worktree "); ok {
			if dir == r.commonDir { // how git names a submodule's checkout, or one with a separate .git
				dir = r.git.dir
			}
			all = append(all, checkout{dir: dir})
		} else if branch, ok := strings.CutPrefix(line, "branch "+heads); ok {
			all[len(all)-1].branch = branch
		}
	}
	return all, err
}

// findCheckoutOf returns a worktree other than except that has branch checked out, or is
// rebasing or bisecting it; "" if none does.
func (r *Repo) findCheckoutOf(ctx context.Context, branch, except string) (string, error) {
	all, err := r.checkouts(ctx)
	for _, c := range all {
		// A copied repository still lists the original's worktrees.
		foreign := c.dir != r.git.dir && !fileutil.Holds(r.commonDir, fileutil.Resolve(gitDir(c.dir)))
		if sameFile(c.dir, except) || !exists(filepath.Join(c.dir, ".git")) || foreign {
			continue
		}
		if c.branch == branch {
			return c.dir, nil
		}
		for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			if strings.TrimPrefix(readText(filepath.Join(gitDir(c.dir), file)), heads) == branch {
				return c.dir, nil
			}
		}
	}
	return "", err
}

// gitDir returns where git keeps a checkout's HEAD and index.
func gitDir(dir string) string {
	dotGit := filepath.Join(dir, ".git")
	if target, ok := strings.CutPrefix(readText(dotGit), "gitdir: "); ok {
		return absPath(dir, target)
	}
	return dotGit
}

// absPath makes a path absolute that may be relative to dir.
func absPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readText returns "" for a file that it cannot read.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSuffix(string(data), "\n")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// sameFile also holds for equal paths of a file that is gone.
func sameFile(a, b string) bool { return a == b || fileutil.Same(a, b) }
