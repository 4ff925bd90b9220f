package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/internal/task/worktree/git"
)

// A node's worktrees belong to a mirror: a bare repository in the node's state, in which the base
// has the same name and commit as on the hub. The node's own folder need not be a repository, and
// is never changed.

// errNoMirror means that a node has not fetched anything yet.
var errNoMirror = errors.New("the node has no copy of the hub's repository yet")

// prefixFile holds Repo.prefix in a mirror. It is written last, so its presence shows that the
// mirror is complete.
const prefixFile = "crux-prefix"

// NodeRepo returns a node's mirror, which may not exist yet. It runs no git.
func NodeRepo(proj project.Project) *Repo {
	dir := proj.State("repo.git")
	if resolved, err := filepath.EvalSymlinks(proj.State()); err == nil {
		dir = filepath.Join(resolved, "repo.git")
	}
	return &Repo{
		project: proj, isMirror: true, commonDir: dir, prefix: readText(filepath.Join(dir, prefixFile)),
		git: git.Client{Dir: dir, Mark: processMarkPrefix(proj) + "git", Options: []string{"-c", "safe.bareRepository=all"}},
	}
}

// OpenMirror opens a node's mirror, and returns the name of the base that it fetched last.
func OpenMirror(ctx context.Context, proj project.Project) (r *Repo, base string, err error) {
	r = NodeRepo(proj)
	if r.prefix == "" {
		return nil, "", errNoMirror
	}
	r.git.PinAuthor(ctx)
	base, err = r.git.CurrentBranch(ctx)
	return r, base, err
}

// ReadyWorkdirOnNode returns an agent's workdir in its worktree on a node. ok is false if
// EnsureWorktree must run first. It runs no git.
func ReadyWorkdirOnNode(proj project.Project, agent, workdir string) (dir string, ok bool) {
	r := NodeRepo(proj)
	inside, err := r.pathInCheckout(absPath(string(proj), workdir))
	ok = err == nil && r.prefix != "" && r.isWorkdirReady(agent, inside)
	return filepath.Join(r.dirOf(worktreeName(agent)), inside), ok
}

// Fetch updates a node's mirror from the hub, and creates the mirror if it is missing. request asks
// the hub to call PackForNode. The base is the only branch that Fetch moves.
func Fetch(
	ctx context.Context, proj project.Project, store FileStore, request func(have []string) (Transfer, error),
) (*Repo, Transfer, error) {
	if err := requireGit(); err != nil {
		return nil, Transfer{}, err
	}
	// Fetches run one at a time, so that an older base never overwrites a newer one.
	unlock, err := NodeRepo(proj).lock(ctx, fetchLock)
	if err != nil {
		return nil, Transfer{}, err
	}
	defer unlock()
	r := NodeRepo(proj)
	p, err := r.fetch(ctx, store, request, r.recentCommits(ctx))
	if err != nil && p.IsThin && ctx.Err() == nil { // a shallow or partial clone lacks some of the history that it reported
		p, err = r.fetch(ctx, store, request, nil)
	}
	if err != nil {
		return nil, p, err
	}
	// Each bundle adds a pack and its index, and nobody runs `git gc` in a mirror.
	packFiles, _ := os.ReadDir(filepath.Join(r.commonDir, "objects", "pack"))
	if len(packFiles) > 100 {
		_ = r.git.Run(ctx, "repack", "-q", "-a", "-d", "--keep-unreachable") // only an optimization
	}
	r.git.PinAuthor(ctx)
	return r, p, nil
}

// projectGit returns a client for the node's own folder, which need not be a repository.
func (r *Repo) projectGit() git.Client { return git.Client{Dir: string(r.project), Mark: r.git.Mark} }

// recentCommits lists commits that the hub need not send: those of the mirror, or before the first
// fetch those of a clone in the node's folder.
func (r *Repo) recentCommits(ctx context.Context) []string {
	g := r.git
	from := "--branches"
	if r.prefix == "" {
		g = r.projectGit()
		from = "HEAD"
	}
	commits, _ := g.Output(ctx, "rev-list", "--max-count=500", from, "--") // on failure, the hub sends everything
	return strings.Fields(commits)
}

func (r *Repo) fetch(ctx context.Context, store FileStore, request func([]string) (Transfer, error), have []string) (Transfer, error) {
	p, err := request(have)
	if err != nil {
		return p, err
	}
	if !filepath.IsLocal(p.Prefix) || slices.ContainsFunc(p.Shallow, func(id string) bool { return !git.IsID(id) }) {
		return p, fmt.Errorf("the hub has sent no usable repository: its project is in %q, and its history ends at %q",
			p.Prefix, p.Shallow)
	}
	if r.prefix == "" {
		if err := r.initMirror(ctx, p); err != nil {
			return p, err
		}
	}
	if len(p.Shallow) > 0 {
		ends := slices.Compact(slices.Sorted(slices.Values(append(r.shallowCommits(), p.Shallow...))))
		if err := fileutil.Replace(filepath.Join(r.commonDir, "shallow"), []byte(strings.Join(ends, "\n")+"\n"), 0o600); err != nil {
			return p, err
		}
	}
	if err := r.downloadBundle(ctx, store, p.Bundle, p.Tip, cmp.Or(p.Head, p.Tip)); err != nil {
		return p, fmt.Errorf("receive the hub's commits: %w", err)
	}
	return p, r.updateMirrorBase(ctx, p)
}

// updateMirrorBase gives the mirror the hub's base and prefix.
func (r *Repo) updateMirrorBase(ctx context.Context, p Transfer) error {
	// GuardBase saves any commit that an agent made on the mirror's base before it is overwritten.
	if _, err := r.GuardBase(ctx, p.Base); err != nil {
		return err
	}
	old, err := r.git.Resolve(ctx, baseRefName(p.Base))
	if err != nil {
		return err
	}
	if old != p.Tip {
		if err := r.moveRef(ctx, baseRefName(p.Base), p.Tip, old); err != nil {
			return err
		}
	}
	headFile := filepath.Join(r.commonDir, "HEAD")
	head := "ref: " + baseRefName(p.Base)
	if readText(headFile) != head {
		if err := fileutil.Replace(headFile, []byte(head+"\n"), 0o600); err != nil {
			return err
		}
	}
	if r.prefix == p.Prefix {
		return nil
	}
	r.prefix = p.Prefix
	return fileutil.Replace(filepath.Join(r.commonDir, prefixFile), []byte(p.Prefix+"\n"), 0o600)
}

// initMirror creates the mirror. If the node's folder is a clone, it copies some settings and the
// commits from there.
func (r *Repo) initMirror(ctx context.Context, p Transfer) error {
	local := r.projectGit()
	format := "--object-format=sha1"
	if len(p.Tip) == 64 {
		format = "--object-format=sha256"
	}
	// A kill may have left an incomplete mirror. No worktree belongs to it yet.
	if err := os.RemoveAll(r.commonDir); err != nil {
		return err
	}
	if err := local.Run(ctx, "init", "-q", "--bare", "--template=", format, r.commonDir); err != nil {
		return err
	}
	// The URL of origin is needed to fetch submodules and Git LFS files.
	for _, key := range []string{"user.name", "user.email", "remote.origin.url"} {
		value, _ := local.Output(ctx, "config", "--local", key)
		if value != "" {
			if err := r.git.Run(ctx, "config", "--", key, value); err != nil {
				return err
			}
		}
	}
	if !p.IsThin {
		return nil
	}
	clone, err := local.Output(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	return r.git.Run(ctx, "fetch", "-q", "--no-tags", "--no-recurse-submodules", clone, "HEAD:"+seedRef)
}
