package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/task/worktree/git"
)

// BlockedError means that a merge must wait for something in the user's checkout, such as
// uncommitted changes.
type BlockedError struct{ reason string }

func (e *BlockedError) Error() string { return e.reason }

func blockedf(format string, args ...any) error { return &BlockedError{fmt.Sprintf(format, args...)} }

// operations lists the files by which git records an operation in progress.
var operations = []struct{ file, name string }{
	{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"BISECT_START", "bisect"},
	{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick or revert"},
}

// Land fast-forwards the base to a candidate's commit, and updates the files of the checkout that
// has the base checked out. It records that branch was merged at head. The error may be ErrMoved or
// a *BlockedError.
func (r *Repo) Land(ctx context.Context, base, commit, branch, head string) error {
	unlock, err := r.lock(ctx, baseLock)
	if err != nil {
		return err
	}
	defer unlock()
	tip, landed, err := r.locateCandidate(ctx, base, commit)
	if err != nil {
		return err
	}
	if !landed {
		if err := r.fastForward(ctx, base, tip, commit); err != nil {
			return err
		}
	}
	return r.setRef(ctx, mergedRefs+branch, head)
}

// fastForward moves the base from tip to commit.
func (r *Repo) fastForward(ctx context.Context, base, tip, commit string) error {
	dir, err := r.findCheckoutOf(ctx, base, "")
	if err != nil {
		return err
	}
	user := r.git
	user.Env = []string{"GIT_REFLOG_ACTION=" + reflogAction}
	args := []string{"update-ref", "-m", reflogAction + ": merge", heads + base, commit, tip}
	var falselyModified []string
	if dir != "" {
		user.Dir = dir
		if falselyModified, err = r.checkCheckout(ctx, user, tip, commit); err != nil {
			return err
		}
		current, err := user.CurrentBranch(ctx)
		if err != nil || current != base {
			return cmp.Or(err, ErrMoved)
		}
		args = []string{"merge", "-q", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit}
	}
	// This command is never killed, because that would leave the user's files half updated.
	user.Mark = ""
	ctx = context.WithoutCancel(ctx)
	for _, path := range falselyModified {
		_ = os.Remove(filepath.Join(dir, path)) // if this fails, git refuses the merge
	}
	moveErr := user.Run(ctx, args...)
	if moveErr == nil {
		return nil
	}
	if len(falselyModified) > 0 {
		moveErr = errors.Join(moveErr, user.WithPaths(falselyModified).Run(ctx, "checkout-index", "-z", "-q", "--stdin"))
	}
	newTip, err := r.baseTip(ctx, base)
	switch {
	case err != nil:
		return err
	case newTip == tip:
		return blockedf("%s cannot be moved in %s: %v", base, user.Dir, moveErr)
	case newTip == commit: // the command of a killed supervisor has moved it
		return nil
	}
	return ErrMoved
}

// checkCheckout returns a *BlockedError if a checkout cannot move from tip to commit without losing
// something of the user's. Otherwise it returns the files that git wrongly reports as modified (see
// reallyModified), which would make git refuse the merge.
func (r *Repo) checkCheckout(ctx context.Context, g git.Client, tip, commit string) (falselyModified []string, err error) {
	for _, operation := range operations {
		if fileutil.Exists(filepath.Join(gitDir(g.Dir), operation.file)) {
			return nil, blockedf("a %s is in progress in %s; finish or abort it", operation.name, g.Dir)
		}
	}
	lock := filepath.Join(gitDir(g.Dir), "index.lock")
	if fileutil.Exists(lock) {
		return nil, blockedf("git is running in %s; if it is not, remove %s", g.Dir, lock)
	}
	changes, err := g.DiffTrees(ctx, tip, commit)
	if err != nil {
		return nil, err
	}
	if path := overwrittenSubmodule(g.Dir, changes); path != "" {
		return nil, blockedf("it would delete the submodule %s in %s; save your work there, and run `git submodule deinit %[1]s`",
			path, g.Dir)
	}
	statusArgs := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty", "--"}
	if len(changes) < 100 { // with more paths, checking all files is faster
		statusArgs = slices.AppendSeq(statusArgs, maps.Keys(changes))
	}
	dirty, err := g.List(ctx, statusArgs...)
	if err != nil {
		return nil, err
	}
	var files, modified []string
	for _, line := range dirty {
		_, touched := changes[line[3:]]
		switch {
		case touched && strings.HasPrefix(line, " M"):
			modified = append(modified, line[3:])
		case touched:
			files = append(files, line[3:])
		}
	}
	files = append(files, r.reallyModified(ctx, g, modified)...)
	files = append(files, untrackedInTheWay(g.Dir, changes)...)
	if len(files) == 0 {
		return modified, nil
	}
	return nil, blockedf("uncommitted changes in %s are in the way: %s; commit, stash or move them", g.Dir, listFiles(files))
}

// untrackedInTheWay returns the untracked files in dir that are where the changes add a file, or
// need a folder. It lists no folders: git itself refuses to replace one that holds the user's files.
func untrackedInTheWay(dir string, changes map[string]git.FileChange) (files []string) {
	for path := range changes {
		for at := path; at != "." && git.IsAbsent(changes[at].Old); at = filepath.Dir(at) {
			info, err := os.Lstat(filepath.Join(dir, at))
			if err == nil && !info.IsDir() {
				files = append(files, at)
			}
		}
	}
	return files
}

// overwrittenSubmodule returns a submodule that is checked out in dir and that the changes replace
// with a file or a link, or "". git would delete its content without checking for unsaved work.
func overwrittenSubmodule(dir string, changes map[string]git.FileChange) string {
	for path, c := range changes {
		isRemoved := strings.HasPrefix(c.Old, git.GitlinkMode) && !strings.HasPrefix(c.New, git.GitlinkMode)
		if !isRemoved || fingerprint(filepath.Join(dir, path)) == "" {
			continue
		}
		for at := path; at != "."; at = filepath.Dir(at) {
			entry := changes[at].New
			if !git.IsAbsent(entry) && !strings.HasPrefix(entry, git.GitlinkMode) {
				return path
			}
		}
	}
	return ""
}
