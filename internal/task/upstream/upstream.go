// Package upstream says, before work starts, that tasks would start from other commits than their user expects.
package upstream

import (
	"context"
	"fmt"
	"time"

	"crux/internal/config"
	"crux/internal/environ"
	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/internal/task/forge/access"
	"crux/internal/task/worktree"
	"crux/internal/task/worktree/git"
	"crux/pkg/types"
)

// Freshness is how recent the knowledge of a remote must be.
type Freshness int

// The degrees.
const (
	LastFetch Freshness = iota // the remote is not asked
	Recent                     // it is asked, unless it has been within recentAge
	Now                        // it is asked
)

const recentAge = time.Minute

// Note returns what a user should know of a base, as "fact; fix", or "". It is also "" if git cannot tell.
// The base "" is the branch that is checked out.
func Note(ctx context.Context, cfg *config.Config, base string, freshness Freshness) string {
	if base == "" {
		base, _ = git.Client{Dir: cfg.Root}.CurrentBranch(ctx) // the team's start reports a failure
	}
	isByPR := cfg.Work.Merge == config.MergePR
	upstream, checkout, hasUpstream := worktree.UpstreamOf(ctx, cfg.Root, base)
	if base == "" || !hasUpstream && !isByPR {
		return ""
	}
	repo, err := worktree.Open(ctx, project.Project(cfg.Root))
	if err != nil {
		return ""
	}
	ask := askFor(cfg, freshness)
	if isByPR {
		return noteUnpushed(ctx, repo, base, worktree.UpstreamOn(cfg.Work.Forge.Remote, base), ask)
	}
	standing, err := repo.Compare(ctx, base, upstream, ask)
	if err != nil || standing.Behind == 0 && !standing.HasMore {
		return ""
	}
	distance := types.Count(standing.Behind, "commit")
	if standing.HasMore {
		distance = "at least " + types.Count(standing.Behind+1, "commit")
	}
	return fmt.Sprintf("%s is %s behind %s, and tasks start from %[1]s; catch up with `%[4]s`",
		base, distance, upstream, catchUpCommand(cfg.Root, base, checkout, upstream, standing))
}

// askFor returns how to ask a remote, or nil not to.
func askFor(cfg *config.Config, freshness Freshness) *worktree.Ask {
	if freshness == LastFetch {
		return nil
	}
	ask := &worktree.Ask{}
	if freshness == Recent {
		ask.MaxAge = recentAge
	}
	if cfg.Work.UsesForge() {
		ask.Env = access.NewSite(cfg.Root, cfg.Work.Forge, environ.All()).GitEnv
	}
	return ask
}

func noteUnpushed(ctx context.Context, repo *worktree.Repo, base string, upstream worktree.Upstream, ask *worktree.Ask) string {
	standing, err := repo.Compare(ctx, base, upstream, nil)
	if ask != nil && (err != nil || standing.Ahead > 0) { // the commits may have got there another way
		standing, err = repo.Compare(ctx, base, upstream, ask)
	}
	if err != nil || standing.Ahead == 0 {
		return ""
	}
	return fmt.Sprintf("tasks start from %s, which lacks %s of your %s; if they need that work, get it there first, as with `git push %s %s`",
		upstream, types.Count(standing.Ahead, "commit"), base, types.ShellWord(upstream.Remote), types.ShellWord(base))
}

// catchUpCommand returns the command that brings the upstream's commits into base. checkout is where base is checked out, or "".
func catchUpCommand(root, base, checkout string, upstream worktree.Upstream, standing worktree.Standing) string {
	pull := "pull --ff-only"
	if standing.Ahead > 0 {
		pull = "pull --rebase"
	}
	switch {
	case checkout == "" && standing.Ahead == 0:
		return fmt.Sprintf("git fetch %s %s", types.ShellWord(upstream.Remote), types.ShellWord(upstream.Branch+":"+base))
	case checkout == "":
		return fmt.Sprintf("git switch %s && git %s", types.ShellWord(base), pull)
	case fileutil.SameFile(checkout, project.FindCheckout(root)):
		return "git " + pull
	}
	return fmt.Sprintf("git -C %s %s", types.ShellWord(checkout), pull)
}
