package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

// cleaning is what `crux clean` has removed and kept, or would.
type cleaning struct {
	Removed []worktree.Leftover `json:"removed"`
	Kept    []worktree.Leftover `json:"kept"`
	DryRun  bool                `json:"dry_run"`
}

func (a *app) cleanCommand() *cobra.Command {
	var force, dryRun bool
	command := &cobra.Command{
		Use: "clean", Args: cobra.NoArgs,
		Short: "Remove merged branches, and worktrees that nobody needs",
		Long: "Removes the branches of merged tasks, and the worktrees of agents that are not\n" +
			"running, with their ignored files. Uncommitted or unmerged work stays unless you\n" +
			"pass --force, which first lists it with the commits that bring it back. What a\n" +
			"running team uses always stays. On a node, it cleans the node's own.",
		Example: "  crux clean\n  crux clean --force --dry-run",
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			client, err := a.client()
			if err != nil {
				return err
			} else if client.Token != "" {
				return api.ErrUserOnly
			}
			repo, _, err := worktree.Mirror(ctx, client.Project)
			onNode := err == nil && !hasStore(client.Project)
			if !onNode {
				repo, err = worktree.Open(ctx, client.Project)
			}
			if err != nil {
				return err
			}
			release := func() {}
			defer func() { release() }()
			all, err := repo.Leftovers(ctx, func() (use worktree.Use, err error) {
				if use, err = runningUse(ctx, client, onNode); errors.Is(err, api.ErrNoSupervisor) {
					use, release, err = storedUse(client, onNode)
				}
				return use, err
			})
			if err != nil {
				return err
			}
			err = a.sweep(ctx, repo, all, force, dryRun)
			if dryRun {
				return err
			}
			return errors.Join(err, repo.Tidy(ctx))
		},
	}
	command.Flags().BoolVar(&force, "force", false, "also delete uncommitted and unmerged work")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would go")
	return command
}

func runningUse(ctx context.Context, client *api.Client, onNode bool) (worktree.Use, error) {
	team, err := api.Status.Do(ctx, client, api.StatusRequest{})
	if err != nil {
		return worktree.Use{}, err
	}
	use := worktree.Use{Running: true, Branches: map[string]string{}}
	for _, agent := range team.Agents {
		use.Agents = append(use.Agents, agent.Name)
	}
	if onNode { // only the hub knows who has a task
		use.Busy = use.Agents
		return use, nil
	}
	list, err := api.Tasks.Do(ctx, client, api.TasksRequest{})
	for _, task := range list.Tasks {
		noteUse(&use, task)
	}
	return use, err
}

// storedUse reads the tasks of a team that is down, and keeps it down until release.
func storedUse(client *api.Client, onNode bool) (use worktree.Use, release func(), err error) {
	p := client.Project
	use = worktree.Use{Branches: map[string]string{}}
	release = func() {}
	if !onNode && !hasStore(p) {
		return use, release, nil
	}
	lock, err := p.Lock()
	if err != nil {
		return use, release, fmt.Errorf("the team is starting or stopping, so try again: %w", err)
	}
	release = func() { _ = lock.Close() }
	// Agents outlive a supervisor that was killed.
	use.Running = len(proc.Family{Mark: p.MarkPrefix()}.Members()) > 0
	use.Unknown = use.Running
	if onNode {
		return use, release, nil
	}
	err = store.Look(p.State(store.File), func(s *store.Store) error {
		tasks, err := s.Tasks()
		for _, task := range tasks {
			noteUse(&use, task.Task)
		}
		return err
	})
	return use, release, err
}

func hasStore(p project.Project) bool {
	_, err := os.Stat(p.State(store.File))
	return !errors.Is(err, os.ErrNotExist)
}

func noteUse(use *worktree.Use, task types.Task) {
	if task.Branch == "" || task.Status.Ended() {
		return
	}
	use.Branches[task.Branch] = task.ID
	use.Checking = use.Checking || use.Running && (task.Merging || task.Status == types.TaskChecking)
	if task.Status == types.TaskWorking || task.Status == types.TaskChecking {
		use.Busy = append(use.Busy, task.Agent)
	}
}

func (a *app) sweep(ctx context.Context, repo *worktree.Repo, all []worktree.Leftover, force, dryRun bool) (failed error) {
	for _, left := range all {
		if force && !dryRun && left.Unsaved && !left.InUse {
			if a.json {
				printNote("deleting %s", leftoverLine(left))
			} else if _, err := fmt.Println("Deleting", leftoverLine(left)); err != nil {
				return err
			}
		}
	}
	result := cleaning{Removed: []worktree.Leftover{}, Kept: []worktree.Leftover{}, DryRun: dryRun}
	var lines []string
	forcible := false
	for _, left := range all {
		goes := !left.InUse && (force || !left.Unsaved)
		verb := "Would remove"
		if goes && !dryRun {
			verb = "Removed"
			if err := repo.Remove(ctx, left); err != nil {
				failed = errors.Join(failed, fmt.Errorf("remove %s: %w", left.Name, err))
				goes = false
				left.Reason = "it could not be removed"
			}
		}
		if goes {
			result.Removed = append(result.Removed, left)
		} else {
			result.Kept = append(result.Kept, left)
			verb = "Kept"
			forcible = forcible || !force && left.Unsaved && !left.InUse
		}
		lines = append(lines, verb+" "+leftoverLine(left))
	}
	if len(lines) == 0 {
		lines = append(lines, "Nothing to clean.")
	} else if forcible {
		lines = append(lines, "`crux clean --force` also deletes uncommitted and unmerged work.")
	}
	return errors.Join(a.printResult(result, "%s", strings.Join(lines, "\n")), failed)
}

func leftoverLine(left worktree.Leftover) string {
	if left.Commit != "" {
		left.Name += " at " + left.Commit[:12]
	}
	return format.OneLine(fmt.Sprintf("the %s %s: %s", left.Kind, left.Name, left.Reason), 1000)
}
