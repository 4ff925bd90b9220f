package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"crux/internal/project"
	"crux/internal/task/worktree/git"
)

const heads = "refs/heads/"

// Repo is the git repository that contains a project.
type Repo struct {
	// OnTeardownFailure tells a person of a teardown that has failed. If it is nil, the failure is logged.
	OnTeardownFailure func(TeardownFailure)

	project project.Project
	// git runs in the top folder of the user's checkout, or in commonDir for a mirror.
	git git.Client
	// prefix is the project's folder, relative to the top of a checkout.
	prefix string
	// commonDir is the git folder that all worktrees share.
	commonDir string
	// isMirror is true for a node's repository, which has no checkout.
	isMirror bool
}

// Open finds the repository that contains a project.
func Open(ctx context.Context, proj project.Project) (*Repo, error) {
	if err := requireGit(); err != nil {
		return nil, err
	}
	g := git.Client{Dir: string(proj), Mark: processMarkPrefix(proj) + "git"}
	out, err := g.Output(ctx, "rev-parse", "--show-toplevel", "--show-prefix", "--git-common-dir")
	if err != nil {
		return nil, explainOpenError(ctx, g, err)
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 3 {
		return nil, fmt.Errorf("git cannot list a worktree in %q; rename the folder, without a line break", proj)
	}
	r := &Repo{project: proj, prefix: filepath.Clean(lines[1])}
	if r.commonDir, err = filepath.EvalSymlinks(absPath(string(proj), lines[2])); err != nil {
		return nil, err
	}
	g.Dir = lines[0]
	anyBranch, err := g.Output(ctx, "for-each-ref", "--count=1", heads)
	if err != nil {
		return nil, err
	}
	head, _ := g.Resolve(ctx, "HEAD")
	if anyBranch == "" && head == "" {
		return nil, noCommitError(g.Dir)
	}
	g.PinAuthor(ctx)
	r.git = g
	return r, ctx.Err()
}

// explainOpenError turns git's failure to find a checkout in g.Dir into advice for the user.
func explainOpenError(ctx context.Context, g git.Client, err error) error {
	if bareErr := explainBareRepo(ctx, g); bareErr != nil {
		return bareErr
	}
	if strings.Contains(err.Error(), "not a git repository") {
		return fmt.Errorf("%s is not a git repository, which worktrees need; run `git init` there and make a commit", g.Dir)
	}
	return fmt.Errorf("open the repository of %s: %w", g.Dir, err)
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

// IsTracked reports whether git tracks a file. It is false outside a repository.
func IsTracked(ctx context.Context, path string) bool {
	out, err := git.Client{Dir: filepath.Dir(path)}.Output(ctx, "ls-files", "--", filepath.Base(path))
	return err == nil && out != ""
}

// checkoutGitDir returns the git folder of the user's checkout, or the mirror's folder.
func (r *Repo) checkoutGitDir() string {
	if r.isMirror {
		return r.commonDir
	}
	return gitDir(r.git.Dir)
}

// checkoutDir returns the top of the user's checkout. For a node whose folder is not in a clone, it
// returns that folder.
func (r *Repo) checkoutDir() string {
	if !r.isMirror {
		return r.git.Dir
	}
	clone := project.FindCheckout(string(r.project))
	if clone == "" || sameFile(clone, os.Getenv("HOME")) {
		return string(r.project)
	}
	return clone
}
