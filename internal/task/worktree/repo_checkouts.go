package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
)

// checkout is any worktree of the repository, including the user's.
type checkout struct{ dir, branch string }

func (r *Repo) checkouts(ctx context.Context) (all []checkout, err error) {
	unlock, err := r.lock(ctx, listLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	out, err := r.git.Output(ctx, "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(out, "\n") {
		if dir, ok := strings.CutPrefix(line, "worktree "); ok {
			// git lists the git folder for a submodule's checkout, and for one made with
			// --separate-git-dir.
			if dir == r.commonDir {
				dir = r.git.Dir
			}
			all = append(all, checkout{dir: dir})
		} else if branch, ok := strings.CutPrefix(line, "branch "+heads); ok {
			all[len(all)-1].branch = branch
		}
	}
	return all, err
}

// findCheckoutOf returns the folder of a checkout, other than except, that has branch checked out
// or is rebasing or bisecting it. It returns "" if there is none.
func (r *Repo) findCheckoutOf(ctx context.Context, branch, except string) (string, error) {
	all, err := r.checkouts(ctx)
	for _, c := range all {
		// A copied repository still lists the original's worktrees.
		isForeign := c.dir != r.git.Dir && !fileutil.Contains(r.commonDir, fileutil.Resolve(gitDir(c.dir)))
		if sameFile(c.dir, except) || !fileutil.Exists(filepath.Join(c.dir, ".git")) || isForeign {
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

// UsersCheckoutOf returns the folder in which a person has a branch checked out, or "".
func (r *Repo) UsersCheckoutOf(ctx context.Context, branch string) (string, error) {
	dir, err := r.findCheckoutOf(ctx, branch, "")
	if dir == "" || r.isCruxWorktree(dir) {
		return "", err
	}
	return dir, err
}

// checkBranchFree returns an error if branch is checked out anywhere but in except. Moving the
// branch would leave that checkout's files out of date.
func (r *Repo) checkBranchFree(ctx context.Context, branch, except string) error {
	dir, err := r.findCheckoutOf(ctx, branch, except)
	if dir != "" {
		return fmt.Errorf("%s is checked out in %s; switch to another branch there, and retry the task", branch, dir)
	}
	return err
}

// checkBranchFree returns an error if branch is checked out anywhere but in this worktree.
func (w *worktree) checkBranchFree(ctx context.Context, branch string) error {
	return w.repo.checkBranchFree(ctx, branch, w.git.Dir)
}
