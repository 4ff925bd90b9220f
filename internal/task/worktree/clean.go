package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
)

// TeamActivity tells Leftovers which worktrees and branches the team still uses.
type TeamActivity struct {
	// IsRunning is true if the team is up. HasUnknownAgents is true if it runs without a
	// supervisor, so that its agents cannot be listed.
	IsRunning, HasUnknownAgents bool
	// Agents lists the running agents, and Busy those of them that have a task.
	Agents, Busy []string
	// Branches maps the branch of each open task to the task's id.
	Branches map[string]string
	// IsChecking is true if a task may be using the pool.
	IsChecking bool
}

// Leftover is a worktree or a branch that crux created, as `crux clean` lists it.
type Leftover struct {
	// Kind is "worktree" or "branch". Name is the worktree's path or the branch's name.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Commit is the commit from which it can be restored. For a worktree, it includes the
	// uncommitted files.
	Commit string `json:"commit"`
	// Unsaved is true if it holds work that exists nowhere else.
	Unsaved bool   `json:"unsaved"`
	InUse   bool   `json:"in_use"`
	Reason  string `json:"reason"`
}

const worktreeKind, branchKind = "worktree", "branch"

// Leftovers lists crux's worktrees, and then its branches. It calls getActivity only after reading
// their names, so that it cannot miss a task that starts in between.
func (r *Repo) Leftovers(ctx context.Context, getActivity func() (TeamActivity, error)) (all []Leftover, err error) {
	names := r.worktreeNames()
	list := []string{"for-each-ref", "--format=%(objectname) %(refname)"}
	for _, prefix := range branchPrefixes {
		list = append(list, heads+prefix+"/*/*")
	}
	refs, err := r.git.Output(ctx, list...)
	if err != nil {
		return nil, err
	}
	activity, err := getActivity()
	if err != nil {
		return nil, err
	}
	// unfinished has the branches whose worktrees may hold more of their work, with those folders.
	unfinished := map[string]string{}
	for _, name := range names {
		w, _ := r.load(name)
		left := Leftover{Kind: worktreeKind, Name: r.dirOf(name)}
		switch {
		case hasAgentFolder(activity.Agents, strings.TrimPrefix(name, reviewPrefix)):
			left.InUse = true
			left.Reason = "its agent is running"
		case activity.HasUnknownAgents:
			left.InUse = true
			left.Reason = "the team runs without its supervisor; `crux down` stops it"
		case activity.IsChecking && isInPool(name):
			left.InUse = true
			left.Reason = "a task is being checked"
		default:
			if left, err = r.inspectWorktree(ctx, name); err != nil {
				return nil, fmt.Errorf("inspect %s: %w", r.dirOf(name), err)
			}
			openTask := activity.Branches[w.Branch]
			if openTask != "" && !left.Unsaved {
				left.Unsaved = true
				left.Reason = "the task " + openTask + " is open"
			}
		}
		if (left.Unsaved || left.InUse) && !w.IsReleased {
			unfinished[w.Branch] = left.Name
		}
		all = append(all, left)
	}
	for line := range strings.Lines(refs) {
		commit, branch, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "+heads)
		left, err := r.inspectBranch(ctx, branch, commit, unfinished[branch], activity)
		if err != nil {
			return nil, err
		}
		all = append(all, left)
	}
	return all, nil
}

func hasAgentFolder(agents []string, name string) bool {
	return slices.ContainsFunc(agents, func(agent string) bool { return worktreeName(agent) == name })
}

// inspectWorktree works out whether removing a worktree would lose work.
func (r *Repo) inspectWorktree(ctx context.Context, name string) (Leftover, error) {
	left := Leftover{Kind: worktreeKind, Name: r.dirOf(name), Reason: "nobody needs it"}
	unlock, err := r.lock(ctx, name)
	if err != nil {
		return left, err
	}
	defer unlock()
	w, isIntact := r.load(name)
	if isDisposable(name) || !isIntact && hasNoFiles(left.Name) {
		return left, nil
	}
	if !isIntact {
		left.Unsaved = true
		left.Reason = "files that git does not know"
		return left, nil
	}
	left.Commit, left.Reason, err = w.unsavedWork(ctx)
	left.Unsaved = left.Reason != ""
	left.Reason = cmp.Or(left.Reason, "nobody needs it")
	return left, err
}

// unsavedWork describes the work that removing the worktree would lose, or returns "" if there is
// none. It also returns a commit of the worktree's content.
func (w *worktree) unsavedWork(ctx context.Context) (commit, description string, err error) {
	head, err := w.git.Resolve(ctx, "HEAD")
	if err != nil || head == "" {
		return "", "its branch is gone", err
	}
	if !fileutil.Exists(w.gitPath("index")) { // nothing has been checked out yet
		return head, "", nil
	}
	snap, err := w.takeSnapshot(ctx, head)
	if err != nil {
		return head, "files that git refuses", ctx.Err()
	}
	files, err := w.treeWithoutCruxFiles(ctx, snap, head)
	if err != nil {
		return "", "", err
	}
	changes, err := w.git.DiffTrees(ctx, head, files)
	if err != nil {
		return "", "", err
	}
	if len(changes) > 0 {
		commit, err = w.git.CommitTree(ctx, files, "Uncommitted work in "+w.name, head)
		return commit, "uncommitted: " + listFiles(slices.Collect(maps.Keys(changes))), err
	}
	w.recordExcluded(snap.excluded, noTask)
	var left []string
	for path, entry := range w.Excluded {
		if entry.Reason == excludedInSubmodule || entry.Branch != "" && entry.Reason.mayBeWork() {
			left = append(left, path)
		}
	}
	if left != nil {
		return head, "files that were never committed: " + listFiles(left), nil
	}
	containingRef, err := w.git.Output(ctx, "for-each-ref", "--count=1", "--contains", head, heads, mergedRefs, sharedRefs)
	if containingRef == "" && head != w.DetachedAt {
		description = "commits that are on no branch"
	}
	return head, description, err
}

// inspectBranch works out whether a branch is in use, and whether removing it would lose work.
// workDir is a worktree that may hold more of the branch's work, or "".
func (r *Repo) inspectBranch(ctx context.Context, branch, commit, workDir string, activity TeamActivity) (Leftover, error) {
	left := Leftover{Kind: branchKind, Name: branch, Commit: commit}
	dir, err := r.findCheckoutOf(ctx, branch, "")
	if err != nil {
		return left, err
	}
	if id := activity.Branches[branch]; id != "" {
		left.InUse = activity.IsRunning
		left.Unsaved = true
		left.Reason = "the task " + id + " is open"
		if left.InUse || dir == "" || r.isCruxWorktree(dir) {
			return left, nil
		}
	}
	if dir != "" && (!r.isCruxWorktree(dir) || hasAgentFolder(activity.Busy, project.WorktreeName(dir))) {
		left.InUse = true
		left.Reason = "checked out in " + dir
		return left, nil
	}
	refs, err := r.git.Output(ctx, "for-each-ref", "--format=%(refname)", "--contains", commit, heads, mergedRefs, sharedRefs)
	left.Unsaved = true
	left.Reason = "not merged"
	for ref := range strings.FieldsSeq(refs) {
		switch {
		case strings.HasPrefix(ref, mergedRefs):
			left.Unsaved = false
			left.Reason = "merged"
		case strings.HasPrefix(ref, sharedRefs):
			left.Unsaved = false
			left.Reason = "the hub got all of it"
		case left.Unsaved && workDir != "": // without the branch, a retry of its task would not find that work
			left.Reason = "its task may have uncommitted work in " + workDir
		case left.Unsaved && !IsTaskBranch(strings.TrimPrefix(ref, heads)):
			left.Unsaved = false
			left.Reason = "all of it is in " + strings.TrimPrefix(ref, heads)
		}
	}
	return left, err
}

// Remove deletes a leftover, with any work in it. A branch that has moved since it was listed is
// not deleted.
func (r *Repo) Remove(ctx context.Context, left Leftover) error {
	if left.Kind == branchKind {
		return r.removeBranch(ctx, left.Name, left.Commit)
	}
	name := project.WorktreeName(left.Name)
	if err := errors.Join(r.tearDownIn(ctx, name, ""), r.project.ReleasePorts(name)); err != nil {
		return err
	}
	for _, lock := range []string{name, listLock} {
		unlock, err := r.lock(ctx, lock)
		if err != nil {
			return err
		}
		defer unlock()
	}
	w, isIntact := r.load(name)
	if !isIntact {
		return errors.Join(fileutil.RemoveTree(w.git.Dir), r.unregister(ctx, name))
	}
	// The notes go first. Otherwise, after a kill, the missing files of a half-deleted worktree
	// would look like an agent's work.
	if err := os.Remove(w.gitPath(notesFile)); err != nil {
		return err
	}
	return errors.Join(
		fileutil.RemoveTree(w.gitDir),
		fileutil.RemoveTree(w.git.Dir),
		r.git.Run(ctx, "update-ref", "-d", poolRefs+name),
	)
}

func (r *Repo) removeBranch(ctx context.Context, branch, commit string) error {
	for name := range r.adminDirs() {
		w, isIntact := r.load(name)
		if isIntact && (w.Branch == branch || w.isOnBranch(branch)) {
			if err := r.detachFromBranch(ctx, name, branch, commit); err != nil {
				return err
			}
		}
	}
	if err := r.git.Run(ctx, "update-ref", "-d", heads+branch, commit); err != nil {
		return err
	}
	if r.isMirror {
		return r.MarkShared(ctx, branch, "")
	}
	return errors.Join(
		r.git.Run(ctx, "update-ref", "-d", checkedRefs+branch),
		r.git.Run(ctx, "update-ref", "-d", candidateRefs+branch),
		r.git.Run(ctx, "update-ref", "-d", mergedRefs+branch),
	)
}

// detachFromBranch takes a worktree off a branch that is about to be deleted. It changes no file.
func (r *Repo) detachFromBranch(ctx context.Context, name, branch, commit string) error {
	unlock, err := r.lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	w, _ := r.load(name)
	if w.isOnBranch(branch) {
		if err := w.git.Run(ctx, "update-ref", "--no-deref", "HEAD", commit, commit); err != nil {
			return err
		}
	}
	w.DetachedAt = commit
	if w.Branch == branch {
		w.Branch = ""
	}
	return w.saveNotes()
}
