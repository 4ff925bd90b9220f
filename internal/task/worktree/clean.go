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
)

// Use is what a team needs to be left alone.
type Use struct {
	// Running says that the team is up, and Unknown that nobody can say with which agents.
	Running, Unknown bool
	// Agents are running, and Busy holds those of them that have a task.
	Agents, Busy []string
	// Branches maps the branch of each open task to the task's id.
	Branches map[string]string
	// Checking says that a task may be in the pool.
	Checking bool
}

// Leftover is a worktree or a branch of crux's.
type Leftover struct {
	// Kind is "worktree" or "branch", and Name its path or name.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Commit brings it back. For a worktree it includes the uncommitted files.
	Commit string `json:"commit"`
	// Unsaved says that it has work which is nowhere else.
	Unsaved bool   `json:"unsaved"`
	InUse   bool   `json:"in_use"`
	Reason  string `json:"reason"`
}

const worktreeKind, branchKind = "worktree", "branch"

// Leftovers lists the worktrees and then the branches. It asks for the use only
// once it has their names, so that it misses no task that starts meanwhile.
func (r *Repo) Leftovers(ctx context.Context, ask func() (Use, error)) (all []Leftover, err error) {
	names := r.names()
	list := []string{"for-each-ref", "--format=%(objectname) %(refname)"}
	for _, prefix := range branchPrefixes {
		list = append(list, heads+prefix+"/*/*")
	}
	refs, err := r.git.run(ctx, list...)
	if err != nil {
		return nil, err
	}
	use, err := ask()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		left := Leftover{Kind: worktreeKind, Name: r.place(name)}
		switch {
		case among(use.Agents, strings.TrimPrefix(name, reviewTree)):
			left.InUse = true
			left.Reason = "its agent is running"
		case use.Unknown:
			left.InUse = true
			left.Reason = "the team runs without its supervisor; `crux down` stops it"
		case use.Checking && inPool(name):
			left.InUse = true
			left.Reason = "a task is being checked"
		default:
			if left, err = r.judgeWorktree(ctx, name); err != nil {
				return nil, fmt.Errorf("look into %s: %w", r.place(name), err)
			}
			if t, _ := r.at(name); use.Branches[t.Branch] != "" && !left.Unsaved {
				left.Unsaved = true
				left.Reason = "the task " + use.Branches[t.Branch] + " is open"
			}
		}
		all = append(all, left)
	}
	for line := range strings.Lines(refs) {
		commit, branch, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "+heads)
		left, err := r.judgeBranch(ctx, branch, commit, use)
		if err != nil {
			return nil, err
		}
		all = append(all, left)
	}
	return all, nil
}

func among(agents []string, name string) bool {
	return slices.ContainsFunc(agents, func(agent string) bool { return folder(agent) == name })
}

func (r *Repo) judgeWorktree(ctx context.Context, name string) (Leftover, error) {
	left := Leftover{Kind: worktreeKind, Name: r.place(name), Reason: "nobody needs it"}
	unlock, err := r.lock(ctx, name)
	if err != nil {
		return left, err
	}
	defer unlock()
	t, whole := r.at(name)
	if disposable(name) || !whole && hollow(left.Name) {
		return left, nil
	} else if !whole {
		left.Unsaved = true
		left.Reason = "files that git does not know"
		return left, nil
	}
	left.Commit, left.Reason, err = t.unsaved(ctx)
	left.Unsaved = left.Reason != ""
	left.Reason = cmp.Or(left.Reason, "nobody needs it")
	return left, err
}

// unsaved says what work would go with a worktree, if any, and returns a commit of it.
func (t *tree) unsaved(ctx context.Context) (commit, what string, err error) {
	head, err := t.git.find(ctx, "HEAD")
	if err != nil || head == "" {
		return "", "its branch is gone", err
	} else if !exists(t.file("index")) { // nothing has been checked out yet
		return head, "", nil
	}
	snap, err := t.snapshot(ctx, head)
	if err != nil {
		return head, "files that git refuses", ctx.Err()
	}
	files, err := t.work(ctx, snap, head)
	if err != nil {
		return "", "", err
	}
	changes, err := t.git.changes(ctx, head, files)
	if err != nil {
		return "", "", err
	}
	if len(changes) > 0 {
		commit, err = t.git.commit(ctx, files, "Uncommitted work in "+t.name, head)
		return commit, "uncommitted: " + some(slices.Collect(maps.Keys(changes))), err
	}
	t.attribute(snap.loose, noTask)
	var left []string
	for path, entry := range t.Loose {
		if entry.Reason == inSubmodule || entry.Branch != "" && entry.Reason.isWork() {
			left = append(left, path)
		}
	}
	if left != nil {
		return head, "work that no commit has: " + some(left), nil
	}
	holders, err := t.git.run(ctx, "for-each-ref", "--count=1", "--contains", head, heads, mergedRefs, sharedRefs)
	if holders == "" && head != t.Start {
		what = "commits that are on no branch"
	}
	return head, what, err
}

func (r *Repo) judgeBranch(ctx context.Context, branch, commit string, use Use) (Leftover, error) {
	left := Leftover{Kind: branchKind, Name: branch, Commit: commit}
	dir, err := r.holder(ctx, branch, "")
	if err != nil {
		return left, err
	}
	if id := use.Branches[branch]; id != "" {
		left.InUse = use.Running
		left.Unsaved = true
		left.Reason = "the task " + id + " is open"
		if left.InUse || dir == "" || r.owns(dir) {
			return left, nil
		}
	}
	if dir != "" && (!r.owns(dir) || among(use.Busy, nameAt(dir))) {
		left.InUse = true
		left.Reason = "checked out in " + dir
		return left, nil
	}
	refs, err := r.git.run(ctx, "for-each-ref", "--format=%(refname)", "--contains", commit, heads, mergedRefs, sharedRefs)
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
		case left.Unsaved && !IsBranch(strings.TrimPrefix(ref, heads)):
			left.Unsaved = false
			left.Reason = "all of it is in " + strings.TrimPrefix(ref, heads)
		}
	}
	return left, err
}

// Remove deletes a leftover with any work in it. A branch that has moved since stays.
func (r *Repo) Remove(ctx context.Context, left Leftover) error {
	if left.Kind == branchKind {
		return r.removeBranch(ctx, left.Name, left.Commit)
	}
	name := nameAt(left.Name)
	for _, lock := range []string{name, listLock} {
		unlock, err := r.lock(ctx, lock)
		if err != nil {
			return err
		}
		defer unlock()
	}
	t, whole := r.at(name)
	if !whole {
		return errors.Join(fileutil.RemoveTree(t.git.dir), r.forget(ctx, name))
	}
	// The record goes first: in a half-deleted worktree, the deletions would pass for work.
	if err := os.Remove(t.file(notesFile)); err != nil {
		return err
	}
	return errors.Join(fileutil.RemoveTree(t.gitDir), fileutil.RemoveTree(t.git.dir), r.git.do(ctx, "update-ref", "-d", poolRefs+name))
}

func (r *Repo) removeBranch(ctx context.Context, branch, commit string) error {
	for name := range r.records() {
		if t, whole := r.at(name); whole && (t.Branch == branch || t.on(branch)) {
			if err := r.release(ctx, name, branch, commit); err != nil {
				return err
			}
		}
	}
	if err := r.git.do(ctx, "update-ref", "-d", heads+branch, commit); err != nil {
		return err
	}
	if r.mirror {
		return r.Shared(ctx, branch, "")
	}
	return errors.Join(r.git.do(ctx, "update-ref", "-d", checkedRefs+branch), r.git.do(ctx, "update-ref", "-d", mergedRefs+branch))
}

func (t *tree) on(branch string) bool { return readLine(t.file("HEAD")) == "ref: "+heads+branch }

// release takes a worktree that stays off a branch that goes, and changes no file.
func (r *Repo) release(ctx context.Context, name, branch, commit string) error {
	unlock, err := r.lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	t, _ := r.at(name)
	if t.on(branch) {
		if err := t.git.do(ctx, "update-ref", "--no-deref", "HEAD", commit, commit); err != nil {
			return err
		}
	}
	t.Start = commit
	if t.Branch == branch {
		t.Branch = ""
	}
	return t.note()
}
