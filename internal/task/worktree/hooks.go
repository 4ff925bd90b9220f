package worktree

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"crux/internal/config"
	"crux/internal/task/worktree/git"
	"crux/pkg/types"
)

// crux runs the commit hooks itself. `git commit` would also run post-commit, which may push or
// deploy a change that has not passed its gates yet.

// These are the hooks that crux runs. A Failure carries the same names.
const (
	PreCommit        = "pre-commit"
	prepareCommitMsg = "prepare-commit-msg"
	CommitMsg        = "commit-msg"
)

var hookNames = []string{PreCommit, prepareCommitMsg, CommitMsg}

const hookTimeout = 10 * time.Minute

// runHooks commits a change with the hooks, as the user's `git commit` would. The worktree must be
// set up with the change. Unless a hook fails, it ends up set up with the new commit.
func (w *worktree) runHooks(ctx context.Context, task Task, change Change, work config.Work) (CheckResult, error) {
	result := CheckResult{Change: change}
	dir, edits, err := w.installHooks(ctx, change.Head, work.Base)
	if err != nil || dir == "" {
		return result, err
	}
	before, err := w.git.Status(ctx)
	if err != nil {
		return result, err
	}
	if err := w.git.Run(ctx, "update-ref", "HEAD", change.Start); err != nil {
		return result, err
	}
	result.Failure, err = w.runPreCommit(ctx, task.ID, dir, change, before)
	if err != nil || result.Failure != nil {
		return result, err
	}
	message, failure, err := w.runMessageHooks(ctx, task.ID, dir, change.Head)
	if err != nil || failure != nil {
		result.Failure = failure
		return result, err
	}
	result.Hooks = slices.DeleteFunc(slices.Clone(hookNames), func(name string) bool { return !isExecutable(filepath.Join(dir, name)) })
	tree, err := w.stagedTree(ctx, change.Head, before, edits)
	if err != nil {
		return result, err
	}
	if result.Head, err = w.repo.git.CommitTree(ctx, tree, message, change.Start); err != nil {
		return result, err
	}
	left, err := w.git.DiffTrees(ctx, change.Start, tree)
	if err != nil || len(left) == 0 {
		return CheckResult{Change: result.Change, IsEmpty: true}, err
	}
	untouched, err := w.isUntouched(ctx, change.Head, before)
	if err != nil {
		return result, err
	}
	if untouched && len(edits) == 0 {
		return result, w.git.Run(ctx, "update-ref", "HEAD", result.Head)
	}
	result.Failure, err = w.setUp(ctx, task, result.Head, work)
	return result, err
}

// runEmptyPreCommit runs the pre-commit hook with nothing staged.
func (w *worktree) runEmptyPreCommit(ctx context.Context, head, base string) (*Failure, error) {
	dir, _, err := w.installHooks(ctx, head, base)
	if err != nil || dir == "" {
		return nil, err
	}
	return w.runHook(ctx, "", dir, PreCommit)
}

// runPreCommit runs the pre-commit hook, and stages the task's files that it reformatted. Some
// hooks fail after reformatting and expect a second commit, so the hook then runs once more.
func (w *worktree) runPreCommit(ctx context.Context, task, dir string, change Change, before git.Status) (*Failure, error) {
	files, err := w.git.DiffTrees(ctx, change.Start, change.Head)
	if err != nil {
		return nil, err
	}
	for mayRetry := true; ; mayRetry = false {
		failure, err := w.runHook(ctx, task, dir, PreCommit)
		if err != nil {
			return nil, err
		}
		changed, err := w.git.List(ctx, "diff-files", "-z", "--name-only", "--diff-filter=M", "--ignore-submodules=all")
		if err != nil {
			return nil, err
		}
		changed = slices.DeleteFunc(changed, func(path string) bool {
			_, isInTask := files[path]
			return !isInTask || slices.Contains(before.Modified, path)
		})
		changed = w.repo.reallyModified(ctx, w.git, changed)
		if err := w.git.UpdateIndex(ctx, changed, "--stdin"); err != nil {
			return failure, err
		}
		if failure == nil || len(changed) == 0 || !mayRetry {
			return failure, nil
		}
	}
}

// runMessageHooks runs prepare-commit-msg and commit-msg on a commit's message, and returns the
// message as they leave it.
func (w *worktree) runMessageHooks(ctx context.Context, task, dir, commit string) (string, *Failure, error) {
	message, err := w.git.CommitMessage(ctx, commit)
	if err != nil {
		return "", nil, err
	}
	file := w.gitPath("COMMIT_EDITMSG")
	if err := os.WriteFile(file, []byte(message+"\n"), 0o600); err != nil {
		return "", nil, err
	}
	// prepare-commit-msg may add what commit-msg requires. It may also need a terminal, so its
	// failure is ignored.
	if _, err := w.runHook(ctx, task, dir, prepareCommitMsg, file, "message"); err != nil {
		return "", nil, err
	}
	failure, err := w.runHook(ctx, task, dir, CommitMsg, file)
	return cmp.Or(strings.TrimSpace(readText(file)), message), failure, err
}

func (w *worktree) runHook(ctx context.Context, task, dir, name string, args ...string) (*Failure, error) {
	hook := filepath.Join(dir, name)
	if !isExecutable(hook) {
		return nil, nil
	}
	words := []string{"GIT_EDITOR=:"}
	for _, word := range append([]string{hook}, args...) {
		words = append(words, types.ShellWord(word))
	}
	return w.runCommand(ctx, command{Gate: config.Gate{Name: name, Run: strings.Join(words, " "), Timeout: hookTimeout}, task: task})
}

// stagedTree returns the tree that the hooks have staged, with the task's edits to the hook files
// put back. Files that were modified or untracked before the hooks ran stay as they are in head,
// even if a hook ran `git add -A`.
func (w *worktree) stagedTree(ctx context.Context, head string, before git.Status, edits map[string]string) (string, error) {
	tree, err := w.git.Output(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	changes, err := w.git.DiffTrees(ctx, head, tree)
	if err != nil {
		return "", err
	}
	if len(changes) > 0 {
		if err := w.exportObjects(ctx, tree); err != nil {
			return "", err
		}
	}
	present := map[string]excludedPath{}
	for _, path := range slices.Concat(before.Modified, before.Deleted, before.Untracked, before.Ignored, before.Repositories) {
		present[path] = excludedPath{}
	}
	restore := maps.Clone(edits)
	for path, c := range changes {
		if isExcludedIn(present, path) {
			restore[path] = c.Old
		}
	}
	return w.repo.replaceEntries(ctx, tree, restore)
}

// isUntouched reports whether the hooks changed nothing that a gate could see, apart from caches.
func (w *worktree) isUntouched(ctx context.Context, head string, before git.Status) (bool, error) {
	same, err := w.git.Succeeds(ctx, "diff-index", "--cached", "--quiet", head)
	if err != nil || !same {
		return false, err
	}
	after, err := w.git.Status(ctx)
	after.Ignored = slices.DeleteFunc(after.Ignored, func(path string) bool {
		name := filepath.Base(path)
		return !slices.Contains(before.Ignored, path) && (matchesAny(cacheFolders, name) || matchesAny(cacheFiles, name))
	})
	if len(after.Ignored) == 0 {
		after.Ignored = nil
	}
	return reflect.DeepEqual(before, after), err
}
