package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"crux/internal/fileutil"
	"crux/internal/task/forge"
	"crux/pkg/types"
)

// This file has the git commands that reach a remote. Their errors are *forge.Error.

// remoteTimeout limits one such command.
const remoteTimeout = 10 * time.Minute

// Remote is one of the repository's remotes.
type Remote struct {
	Name string
	// Env gives git its credentials; nil for the user's own.
	Env []string
}

// onRemote runs a git command that reaches the remote. action names it for a person, as in "fetch main".
func (r *Repo) onRemote(ctx context.Context, remote Remote, action string, args ...string) (string, error) {
	timeoutCtx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	g := r.git
	g.Env = remote.Env
	g.Options = slices.Concat(g.Options, []string{"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60"})
	out, err := g.Output(timeoutCtx, args...)
	if err == nil || ctx.Err() != nil {
		return out, err
	}
	return "", explainRemoteError(remote.Name, action, err)
}

// Fetch brings crux's copy of a remote branch up to date, and returns its newest commit. If the remote has no
// such branch, it returns "" and keeps the copy.
func (r *Repo) Fetch(ctx context.Context, remote Remote, branch string) (string, error) {
	unlock, err := r.lock(ctx, fetchLock)
	if err != nil {
		return "", err
	}
	defer unlock()
	copyRef := RemoteBase(branch)
	if err := removeStaleLocks(ctx, filepath.Join(r.commonDir, copyRef+".lock")); err != nil {
		return "", err
	}
	_, err = r.onRemote(ctx, remote, "fetch "+branch, "fetch", "-q", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--no-recurse-submodules", "--refmap=", "--", remote.Name, "+"+heads+branch+":"+copyRef)
	if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return r.git.Resolve(ctx, copyRef)
}

// FetchBase is Fetch for a base that RemoteBase has named. It fails if the remote has no such branch.
func (r *Repo) FetchBase(ctx context.Context, remote Remote, base string) error {
	branch := BranchOf(base)
	tip, err := r.Fetch(ctx, remote, branch)
	if err != nil || tip != "" {
		return err
	}
	return &forge.Error{
		Cause: fmt.Sprintf("%s has no branch %s for a pull request to go into", remote.Name, branch),
		Fix: fmt.Sprintf("push it with `git push %s %s`, or name another as worktrees.base and add the task anew",
			types.ShellWord(remote.Name), types.ShellWord(branch)),
	}
}

// RefreshBase is FetchBase for work that can go on while the remote is away. It then makes do with crux's last
// copy of the branch, or with the user's.
func (r *Repo) RefreshBase(ctx context.Context, remote Remote, base string) error {
	fetchErr := r.FetchBase(ctx, remote, base)
	if fetchErr == nil || ctx.Err() != nil {
		return fetchErr
	}
	copies, err := r.git.ResolveAll(ctx, base, "refs/remotes/"+remote.Name+"/"+BranchOf(base))
	switch {
	case err != nil || copies[0] != "":
		return err
	case copies[1] != "":
		return r.setRef(ctx, base, copies[1])
	}
	return fetchErr
}

// UnusedRemoteBranch returns a name like branch that the remote does not have. A colleague's crux
// uses the same names as this one.
func (r *Repo) UnusedRemoteBranch(ctx context.Context, remote Remote, branch string) (string, error) {
	out, err := r.onRemote(ctx, remote, "list its branches", "ls-remote", "--heads", "--", remote.Name, heads+branch+"*")
	taken := strings.Fields(out)
	name := branch
	for n := 2; slices.Contains(taken, heads+name); n++ {
		name = branch + "-" + strconv.Itoa(n)
	}
	return name, err
}

// push sets a remote branch to commit, provided that it is still at old. With "" for old, the branch must not
// exist. Otherwise the error is ErrMoved.
func (r *Repo) push(ctx context.Context, remote Remote, branch, commit, old string) error {
	// Git LFS uploads from a hook, and crux's git runs none.
	if fileutil.Exists(filepath.Join(r.commonDir, "lfs", "objects")) {
		if _, err := r.onRemote(ctx, remote, "upload the LFS files of "+branch, "lfs", "push", remote.Name, commit); err != nil {
			return err
		}
	}
	_, err := r.onRemote(ctx, remote, "push "+branch, "push", "--no-follow-tags", "--no-recurse-submodules",
		"--force-with-lease="+heads+branch+":"+old, "--", remote.Name, commit+":"+heads+branch)
	if err != nil && strings.Contains(err.Error(), "(stale info)") {
		return ErrMoved
	}
	if err != nil {
		return err
	}
	return r.setRef(ctx, RemoteBase(branch), commit)
}
