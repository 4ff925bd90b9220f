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

	"crux/internal/config"
)

// Rehearsal is a merge tried in crux's own worktree. Commit is set only if it passed.
type Rehearsal struct {
	Commit    string
	Conflicts []string
	// Failure is that of a gate, or of the set-up, which is then named "setup".
	Failure *Failure
}

// ErrMoved means that the base has changed since the rehearsal, or a task's branch
// since it was sent to a node.
var ErrMoved = errors.New("the branch has moved")

// InTheWay is something of the user's that a merge has to wait for.
type InTheWay struct{ reason string }

func (e *InTheWay) Error() string { return e.reason }

// operations are the files by which git knows that one is in progress.
var operations = []struct{ file, name string }{
	{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"BISECT_START", "bisect"},
	{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick or revert"},
}

// Rehearse squashes head onto the base as one commit, and runs the gates on that.
// If the base has the change already, the commit is the base's own.
func (r *Repo) Rehearse(ctx context.Context, head, message string, work config.Work) (result Rehearsal, err error) {
	t, err := r.take(ctx, mergeTree, work.Base)
	if err != nil {
		return result, err
	}
	defer t.unlock()
	tip, err := r.baseTip(ctx, work.Base)
	if err != nil {
		return result, err
	}
	if result.Conflicts, err = r.git.marked(ctx, tip, head); err != nil || len(result.Conflicts) > 0 {
		return result, err
	}
	if err := t.detach(ctx, tip); err != nil {
		return result, err
	}
	if err := t.merge(ctx, head); err != nil {
		return result, err
	}
	if result.Conflicts, err = t.unmerged(ctx); err != nil || len(result.Conflicts) > 0 {
		return result, err
	}
	files, err := t.git.run(ctx, "write-tree")
	if err != nil {
		return result, err
	}
	if before, err := t.git.find(ctx, tip+"^{tree}"); err != nil || before == files {
		return Rehearsal{Commit: tip}, err
	}
	commit, err := t.git.commit(ctx, files, message, tip)
	if err != nil {
		return result, err
	}
	if result.Failure, err = t.try(ctx, commit, work); err == nil && result.Failure == nil {
		result.Commit = commit
	}
	return result, err
}

// try runs the set-up and the gates on a commit, in a disposable worktree.
func (t *tree) try(ctx context.Context, commit string, work config.Work) (*Failure, error) {
	if err := t.detach(ctx, commit); err != nil {
		return nil, err
	}
	if failure, err := t.furnish(ctx, work); err != nil || failure != nil {
		return failure, err
	}
	return t.runAll(ctx, work.Gates...)
}

func (t *tree) detach(ctx context.Context, commit string) error {
	if err := t.git.do(ctx, "update-ref", "--no-deref", "HEAD", commit); err != nil {
		return err
	}
	return t.reset(ctx)
}

// Land moves the base on to a rehearsed commit, with the files of a worktree that has
// it checked out, and notes that branch was merged at head. Its error may be ErrMoved
// or an *InTheWay.
func (r *Repo) Land(ctx context.Context, base, commit, branch, head string) error {
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return err
	}
	landed, err := r.git.contains(ctx, tip, commit)
	if err == nil && !landed {
		err = r.forward(ctx, base, tip, commit)
	}
	if err != nil {
		return err
	}
	old, err := r.git.find(ctx, mergedRefs+branch)
	if err != nil {
		return err
	}
	return r.move(ctx, mergedRefs+branch, head, old)
}

func (r *Repo) forward(ctx context.Context, base, tip, commit string) error {
	// A base that was set back could be forwarded too, but would regain what the user dropped.
	if parent, err := r.git.find(ctx, commit+"^"); err != nil || parent != tip {
		return cmp.Or(err, ErrMoved)
	}
	dir, err := r.holder(ctx, base, "")
	if err != nil {
		return err
	}
	user := r.git
	step := []string{"update-ref", "-m", "crux: merge", heads + base, commit, tip}
	if dir != "" {
		user.dir = dir
		if err := user.obstacle(ctx, tip, commit); err != nil {
			return err
		}
		if now, err := user.branch(ctx); err != nil || now != base {
			return cmp.Or(err, ErrMoved)
		}
		step = []string{"merge", "-q", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit}
	}
	// Nothing ends this one step, since that would leave the user's files half changed.
	user.mark = ""
	refusal := user.do(context.WithoutCancel(ctx), step...)
	if refusal == nil {
		return nil
	}
	if now, err := r.baseTip(ctx, base); err != nil || now != tip {
		if now == commit { // by the command of a supervisor that was killed
			return nil
		}
		return cmp.Or(err, ErrMoved)
	}
	return &InTheWay{fmt.Sprintf("%s cannot be moved in %s: %v", base, user.dir, refusal)}
}

// obstacle returns an *InTheWay if a checkout cannot go from tip to commit untouched.
func (g git) obstacle(ctx context.Context, tip, commit string) error {
	for _, operation := range operations {
		if exists(filepath.Join(gitDir(g.dir), operation.file)) {
			return &InTheWay{fmt.Sprintf("a %s is in progress in %s; finish or abort it", operation.name, g.dir)}
		}
	}
	if lock := filepath.Join(gitDir(g.dir), "index.lock"); exists(lock) {
		return &InTheWay{fmt.Sprintf("git is at work in %s; if it is not, remove %s", g.dir, lock)}
	}
	changes, err := g.changes(ctx, tip, commit)
	dirty, other := g.list(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
	if err := cmp.Or(err, other); err != nil {
		return err
	}
	var files []string
	for _, line := range dirty {
		if _, touched := changes[line[3:]]; touched {
			files = append(files, line[3:])
		}
	}
	for path, c := range changes {
		// git itself refuses to replace a folder that holds something of the user's.
		for at := path; absent(c.Old) && at != "."; at = filepath.Dir(at) {
			if info, err := os.Lstat(filepath.Join(g.dir, at)); err == nil && !info.IsDir() && absent(changes[at].Old) {
				files = append(files, at)
			} else if !absent(changes[at].Old) {
				break
			}
		}
	}
	if len(files) == 0 {
		return nil
	}
	return &InTheWay{fmt.Sprintf("uncommitted changes in %s are in the way: %s; commit, stash or move them", g.dir, some(files))}
}

// some lists the first few of files.
func some(files []string) string {
	const most = 10
	if files = slices.Compact(slices.Sorted(slices.Values(files))); len(files) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(files[:most], ", "), len(files)-most)
	}
	return strings.Join(files, ", ")
}
