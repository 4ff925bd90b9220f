package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/task/worktree/git"
)

// This file finds the repository's hooks and installs them in a pool worktree. A task is always
// checked with the base's hooks, so that it cannot pass by editing them.

// hooksDir is the location of a repository's hooks.
type hooksDir struct {
	// path is the folder whose hooks git runs. If it is inside a checkout, it is relative to the
	// checkout's top.
	path string
	// isDefault is true for .git/hooks.
	isDefault bool
}

func (r *Repo) findHooks(ctx context.Context) hooksDir {
	standard := hooksDir{path: filepath.Join(r.commonDir, "hooks"), isDefault: true}
	// The last value is crux's own override, which turns hooks off. The user's is the one before
	// it.
	values, _ := r.git.List(ctx, "config", "-z", "--type=path", "--get-all", "core.hooksPath")
	if len(values) < 2 {
		return standard
	}
	configured := values[len(values)-2]
	dir := absPath(r.git.Dir, configured)
	if sameFile(dir, standard.path) && isFolder(standard.path) {
		return standard
	}
	if filepath.IsAbs(configured) {
		dir = fileutil.Resolve(dir)
	}
	if inside, ok := r.pathInAnyCheckout(dir); ok {
		return hooksDir{path: inside}
	}
	return hooksDir{path: dir}
}

// pathInAnyCheckout makes a path relative to the user's checkout or to the crux worktree that
// contains it. A hook installer that ran in a worktree may have configured that worktree's path. It
// returns false for a path that is in neither, or that is in the git folder.
func (r *Repo) pathInAnyCheckout(path string) (string, bool) {
	for top := filepath.Dir(path); top != filepath.Dir(top); top = filepath.Dir(top) {
		if top == r.commonDir || top == filepath.Join(r.git.Dir, ".git") {
			break
		}
		if top == r.git.Dir || r.isCruxWorktree(top) {
			return strings.TrimPrefix(path, top+"/"), true
		}
	}
	return "", false
}

// mayHaveHooks reports whether there may be a hook to run. It is always true for a folder inside
// the checkout, because the base may have hooks there that the user's branch lacks.
func (h hooksDir) mayHaveHooks() bool {
	hasHook := func(name string) bool { return fileutil.Exists(filepath.Join(h.path, name)) }
	return !filepath.IsAbs(h.path) || slices.ContainsFunc(hookNames, hasHook)
}

// installHooks puts the base's version of the hooks into a pool worktree that holds head, and into
// its index. It returns the hooks' folder, or "" if there are no hooks. edits holds head's entries
// for the files that were replaced.
func (w *worktree) installHooks(ctx context.Context, head, base string) (dir string, edits map[string]string, err error) {
	unlock, err := w.repo.lock(ctx, hooksLock)
	if err != nil {
		return "", nil, err
	}
	defer unlock()
	found := w.repo.findHooks(ctx)
	if !found.mayHaveHooks() {
		return "", nil, nil
	}
	tip, err := w.repo.baseTip(ctx, base)
	if err != nil {
		return "", nil, err
	}
	changes, err := w.git.DiffTrees(ctx, tip, head)
	if err != nil {
		return "", nil, err
	}
	dir = absPath(w.git.Dir, found.path)
	sourceDir := found.path
	// git calls husky's generated folder "_", which lies among the project's hooks.
	if filepath.Base(sourceDir) == "_" {
		sourceDir = filepath.Dir(sourceDir)
	}
	edits = map[string]string{}
	isHookFile := func(path string) bool {
		isInOrAboveDir := strings.HasPrefix(path+"/", sourceDir+"/") || strings.HasPrefix(sourceDir, path+"/")
		return isInOrAboveDir || matchesAny(hookConfigFiles, filepath.Base(path))
	}
	if err := w.restoreBaseVersions(ctx, changes, edits, isHookFile); err != nil {
		return "", nil, err
	}
	if found.isDefault { // the hooks are copied, because one may locate the repository by its own path
		dir = w.gitPath("hooks")
		err = errors.Join(fileutil.RemoveTree(dir), copyHooks(found.path, dir, w.hookLinkResolver(ctx, tip)))
	} else {
		err = w.copyUntrackedHooks(ctx, sourceDir)
	}
	if err != nil {
		return "", nil, err
	}
	words := w.addScriptWords(ctx, splitWords(w.hookText(dir, absPath(w.git.Dir, sourceDir))), tip)
	isRunByHooks := func(path string) bool { return w.isRunByHooks(ctx, path, changes[path], words) }
	return dir, edits, w.restoreBaseVersions(ctx, changes, edits, isRunByHooks)
}

// restoreBaseVersions gives each changed path that isHook selects its old version, and records its
// new entry in edits.
func (w *worktree) restoreBaseVersions(
	ctx context.Context, changes map[string]git.FileChange, edits map[string]string, isHook func(path string) bool,
) error {
	var lines, paths []string
	for path, c := range changes {
		if _, done := edits[path]; done || !isHook(path) {
			continue
		}
		edits[path] = c.New
		lines = append(lines, c.Old+"\t"+path)
		if !git.IsAbsent(c.Old) {
			paths = append(paths, path)
		} else if err := os.RemoveAll(filepath.Join(w.git.Dir, path)); err != nil {
			return err
		}
	}
	slices.Sort(lines) // removals first
	if err := w.git.UpdateIndex(ctx, lines, "--replace", "--index-info"); err != nil || paths == nil {
		return err
	}
	return w.git.WithPaths(paths).Run(ctx, "checkout-index", "-z", "-f", "-u", "--stdin")
}

// hookLinkResolver returns a function that gives the target for the copy of a hook that is a
// symlink. A link to a tracked file of the project is pointed at this worktree's copy of the file.
func (w *worktree) hookLinkResolver(ctx context.Context, tip string) func(string) (string, error) {
	return func(link string) (string, error) {
		target, err := filepath.EvalSymlinks(link)
		if err != nil {
			return "", err
		}
		inside, ok := w.repo.pathInAnyCheckout(target)
		if !ok {
			return target, nil
		}
		tracked, _ := w.git.Resolve(ctx, tip+":"+inside)
		if tracked == "" {
			return target, nil
		}
		return filepath.Join(w.git.Dir, inside), nil
	}
}

// copyUntrackedHooks copies the hook files that an installer has generated in the user's checkout.
func (w *worktree) copyUntrackedHooks(ctx context.Context, sourceDir string) error {
	if filepath.IsAbs(sourceDir) {
		return nil
	}
	untracked, err := w.repo.git.List(ctx, "ls-files", "-z", "--others", "--", sourceDir)
	if err != nil {
		return err
	}
	tracked, err := w.git.List(ctx, "ls-files", "-z", "--", sourceDir)
	if err != nil {
		return err
	}
	for _, path := range untracked {
		from := filepath.Join(w.repo.git.Dir, path)
		info, err := os.Stat(from)
		if errors.Is(err, fs.ErrNotExist) || slices.Contains(tracked, path) {
			continue
		}
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			continue
		}
		if err := w.copyInto(from, path, info.Mode()); err != nil {
			return err
		}
	}
	return nil
}
