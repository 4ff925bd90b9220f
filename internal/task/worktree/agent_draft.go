package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"crux/internal/config"
	"crux/internal/fileutil"
)

// CheckOutForDraft checks out the base for an agent that drafts a plan, as for a review. It returns the
// folder there that stands for workdir, which is never one of the user's. The checkout also gets the
// uncommitted files that the agent's command line names, so that the agent can start.
func (r *Repo) CheckOutForDraft(ctx context.Context, agent, workdir string, commandLine []string, work config.Work) (string, error) {
	tip, err := r.baseTip(ctx, work.Base)
	if err != nil {
		return "", err
	}
	for _, word := range commandLine {
		path := absPath(absPath(string(r.project), workdir), word)
		inside, _ := filepath.Rel(string(r.project), path)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && filepath.IsLocal(inside) && !filepath.IsAbs(word) {
			work.Copy = append(slices.Clone(work.Copy), inside)
		}
	}
	projectDir, err := r.CheckOutForReview(ctx, agent, "", tip, work)
	if dir, _ := r.ReviewDir(agent, workdir, nil); err == nil && fileutil.Exists(dir) {
		return dir, nil
	}
	return projectDir, err
}

// RemoveDraftCheckout discards what CheckOutForDraft has made, and all that the agent has written there.
func (r *Repo) RemoveDraftCheckout(ctx context.Context, agent string) error {
	return r.Remove(ctx, Leftover{Kind: worktreeKind, Name: r.dirOf(reviewPrefix + worktreeName(agent))})
}
