package worktree

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"crux/internal/project"
	"crux/internal/task/worktree/git"
)

// askTimeout is how long a remote may take to say where a branch is, and to send the commits that are to be counted.
const askTimeout = 4 * time.Second

// noPrompt keeps git, ssh and Git Credential Manager from opening a window to ask for a password.
var noPrompt = []string{"GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"}

// Upstream is the branch that a local branch is compared with.
type Upstream struct {
	// Remote is "." for a branch of this repository. Branch is its name there.
	Remote, Branch string
	// tracking is the ref that says where it was at the user's last fetch.
	tracking string
}

func (u Upstream) String() string { return strings.TrimPrefix(u.Remote+"/"+u.Branch, "./") }

// UpstreamOn returns the branch of a name on a remote.
func UpstreamOn(remote, branch string) Upstream {
	return Upstream{Remote: remote, Branch: branch, tracking: "refs/remotes/" + remote + "/" + branch}
}

// UpstreamOf returns the branch that a local one pulls from, if there is one, and the checkout that has the local one, or "".
// It takes one command, and no Repo, since most calls find none.
func UpstreamOf(ctx context.Context, dir, branch string) (upstream Upstream, checkout string, ok bool) {
	const format = "--format=%(refname)%00%(upstream)%00%(upstream:remotename)%00%(upstream:remoteref)%00%(worktreepath)"
	out, _ := git.Client{Dir: dir}.Output(ctx, "for-each-ref", format, heads+branch)
	fields := strings.Split(out, "\x00")
	if len(fields) != 5 || fields[0] != heads+branch || fields[1] == "" {
		return Upstream{}, "", false
	}
	return Upstream{Remote: fields[2], Branch: strings.TrimPrefix(fields[3], heads), tracking: fields[1]}, fields[4], true
}

// Ask says how to ask a remote where a branch is.
type Ask struct {
	// MaxAge is for how long an earlier answer, or the lack of one, will do.
	MaxAge time.Duration
	// Env, if set, returns the variables that give git its credentials.
	Env func(context.Context) []string
}

// Standing compares a local branch with an upstream.
type Standing struct {
	// Ahead counts the commits that only the local branch has, and Behind those that only the upstream has.
	Ahead, Behind int
	// HasMore is set if the upstream has commits that did not arrive in time to be counted.
	HasMore bool
}

// Compare returns a branch's standing, by the newest that is known of the upstream. With a nil ask, that is the
// user's last fetch. It moves no ref, and leaves FETCH_HEAD alone.
func (r *Repo) Compare(ctx context.Context, branch string, upstream Upstream, ask *Ask) (standing Standing, err error) {
	tip, err := r.git.Resolve(ctx, upstream.tracking)
	if err != nil {
		return standing, err
	}
	if ask != nil && upstream.Remote != "." {
		newest := r.askRemote(ctx, upstream, *ask)
		switch {
		case newest == "":
		case !r.hasCommit(ctx, newest):
			standing.HasMore = true
		case tip == "" || r.git.Run(ctx, "merge-base", "--is-ancestor", newest, tip) != nil: // or the user has fetched since
			tip = newest
		}
	}
	if tip == "" {
		return standing, fmt.Errorf("nothing is known of %s", upstream)
	}
	out, err := r.git.Output(ctx, "rev-list", "--left-right", "--count", heads+branch+"..."+tip, "--")
	if err == nil {
		_, err = fmt.Sscan(out, &standing.Ahead, &standing.Behind)
	}
	return standing, err
}

func (r *Repo) hasCommit(ctx context.Context, commit string) bool {
	// Unlike cat-file, this does not make a partial clone fetch the commit.
	out, _ := r.git.Output(ctx, "rev-list", "--missing=allow-any", "--no-walk", commit, "--")
	return out == commit
}

// askRemote returns the upstream's newest commit, or "", and tries to get that commit.
func (r *Repo) askRemote(ctx context.Context, upstream Upstream, ask Ask) string {
	file := r.project.State("upstream-" + project.Key(upstream.String()))
	if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()).Abs() < ask.MaxAge {
		return readText(file)
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	var env []string
	if ask.Env != nil {
		env = ask.Env(ctx)
	}
	tip, _ := r.RemoteTip(ctx, upstream, env)
	if tip != "" && !r.hasCommit(ctx, tip) {
		_ = r.withoutPrompts(env).Run(ctx, "fetch", "--quiet", "--refmap=", "--no-write-fetch-head", "--no-tags", "--no-prune",
			"--no-recurse-submodules", "--", upstream.Remote, heads+upstream.Branch) // Compare sees what is missing
	}
	_ = os.WriteFile(file, []byte(tip), 0o600) // this fails in a project that has never run, which has no state folder
	return tip
}

// RemoteTip asks a remote for a branch's newest commit. It returns "" if the remote has no such branch.
func (r *Repo) RemoteTip(ctx context.Context, upstream Upstream, env []string) (string, error) {
	out, err := r.withoutPrompts(env).Output(ctx, "ls-remote", "--heads", "--", upstream.Remote, heads+upstream.Branch)
	for line := range strings.SplitSeq(out, "\n") {
		if commit, ref, _ := strings.Cut(line, "\t"); ref == heads+upstream.Branch {
			return commit, nil
		}
	}
	return "", err
}

func (r *Repo) withoutPrompts(env []string) git.Client {
	g := r.git
	g.Env = slices.Concat(g.Env, noPrompt, env)
	return g
}

// HasRemote reports whether the repository has a remote of that name.
func (r *Repo) HasRemote(ctx context.Context, name string) bool {
	return r.git.Run(ctx, "remote", "get-url", "--", name) == nil
}
