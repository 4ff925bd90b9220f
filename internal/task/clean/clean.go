// Package clean is `crux clean`: it removes the worktrees and branches that nobody needs.
//
// activity.go works out what the team still uses. Package worktree then lists the leftovers, and
// sweep, in this file, decides which of them go. Start at Run.
package clean

import (
	"context"
	"errors"
	"fmt"
	"io"

	"crux/internal/api"
	"crux/internal/task/worktree"
)

// Options are the flags of `crux clean`.
type Options struct {
	// Force also removes uncommitted and unmerged work. DryRun removes nothing.
	Force, DryRun bool
	// Announce is called for all unsaved work that is about to go, before anything does.
	// If it fails, nothing is removed.
	Announce func(worktree.Leftover) error
}

// Result is what `crux clean --json` prints. In a dry run, Removed is what would be removed.
type Result struct {
	Removed []worktree.Leftover `json:"removed"`
	Kept    []worktree.Leftover `json:"kept"`
	DryRun  bool                `json:"dry_run"`
	// Items has the removed and the kept together, with the worktrees first.
	Items []Item `json:"-"`
	// CanForce is true if --force would remove more.
	CanForce bool `json:"-"`
}

// Item is a leftover, and whether it was removed.
type Item struct {
	worktree.Leftover
	IsRemoved bool
}

// Run cleans a project, or a node's copy of one. It returns both a result and an error if only some
// removals failed.
func Run(ctx context.Context, client *api.Client, options Options) (*Result, error) {
	repo, _, err := worktree.OpenMirror(ctx, client.Project)
	isNode := err == nil && !hasStore(client.Project)
	if !isNode {
		repo, err = worktree.Open(ctx, client.Project)
	}
	if err != nil {
		return nil, err
	}
	// A team that is down must not start until the cleaning is over.
	var lock io.Closer
	defer func() {
		if lock != nil {
			_ = lock.Close()
		}
	}()
	leftovers, err := repo.Leftovers(ctx, func() (worktree.TeamActivity, error) {
		state, err := askSupervisor(ctx, client, isNode)
		if errors.Is(err, api.ErrNoSupervisor) {
			state, lock, err = lockAndRead(client.Project, isNode)
		}
		return state.activity(), err
	})
	if err != nil {
		return nil, err
	}
	result, err := sweep(leftovers, options, func(left worktree.Leftover) error { return repo.Remove(ctx, left) })
	if !options.DryRun {
		err = errors.Join(err, repo.RemoveEmptyRoots(ctx))
	}
	return result, err
}

func (o Options) shouldRemove(left worktree.Leftover) bool {
	return !left.InUse && (o.Force || !left.Unsaved)
}

// sweep calls remove for each leftover that the options allow to go. It continues after a failure.
func sweep(leftovers []worktree.Leftover, options Options, remove func(worktree.Leftover) error) (*Result, error) {
	for _, left := range leftovers {
		if left.Unsaved && options.shouldRemove(left) && !options.DryRun {
			if err := options.Announce(left); err != nil {
				return nil, err
			}
		}
	}
	result := &Result{Removed: []worktree.Leftover{}, Kept: []worktree.Leftover{}, DryRun: options.DryRun}
	var failures error
	for _, left := range leftovers {
		isRemoved := options.shouldRemove(left)
		if !isRemoved && !left.InUse {
			result.CanForce = true
		}
		if isRemoved && !options.DryRun {
			if err := remove(left); err != nil {
				failures = errors.Join(failures, fmt.Errorf("remove %s: %w", left.Name, err))
				isRemoved = false
				left.Reason = "it could not be removed"
			}
		}
		if isRemoved {
			result.Removed = append(result.Removed, left)
		} else {
			result.Kept = append(result.Kept, left)
		}
		result.Items = append(result.Items, Item{left, isRemoved})
	}
	return result, failures
}
