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
)

// This file finds the repository's hooks, and keeps a task from changing those that judge it.

// hooks is where a repository's hooks are.
type hooks struct {
	// dir is the folder that git calls. One that is part of a checkout is relative to its top.
	dir string
	// inGitDir says that it is the default one.
	inGitDir bool
}

func (r *Repo) findHooks(ctx context.Context) hooks {
	standard := hooks{dir: filepath.Join(r.common, "hooks"), inGitDir: true}
	// The last value is crux's own, which switches hooks off.
	values, _ := r.git.list(ctx, "config", "-z", "--type=path", "--get-all", "core.hooksPath")
	if len(values) < 2 {
		return standard
	}
	dir := within(r.git.dir, values[len(values)-2])
	if sameFile(dir, standard.dir) && isFolder(standard.dir) {
		return standard
	}
	if filepath.IsAbs(values[len(values)-2]) {
		dir = fileutil.Resolve(dir)
	}
	if inside, ok := r.inAnyCheckout(dir); ok {
		return hooks{dir: inside}
	}
	return hooks{dir: dir}
}

// inAnyCheckout returns a path from the top of the user's checkout or of one of crux's
// worktrees, whose path an installer may have written.
func (r *Repo) inAnyCheckout(path string) (string, bool) {
	for top := filepath.Dir(path); top != filepath.Dir(top); top = filepath.Dir(top) {
		if top == r.common || top == filepath.Join(r.git.dir, ".git") {
			break
		}
		if top == r.git.dir || r.owns(top) {
			return strings.TrimPrefix(path, top+"/"), true
		}
	}
	return "", false
}

// any cannot know of a folder in the checkout, which the base may have and the user's branch not.
func (h hooks) any() bool {
	return !filepath.IsAbs(h.dir) || slices.ContainsFunc(hookNames, func(name string) bool { return exists(filepath.Join(h.dir, name)) })
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// installHooks gives a worktree of the pool that holds head the user's hooks, as the base
// has them, in the index too. It returns their folder, and the entries that head has in
// their place. It returns no folder if there are none.
func (t *tree) installHooks(ctx context.Context, head, base string) (dir string, edits map[string]string, err error) {
	unlock, err := t.repo.lock(ctx, hooksLock)
	if err != nil {
		return "", nil, err
	}
	defer unlock()
	found := t.repo.findHooks(ctx)
	if !found.any() {
		return "", nil, nil
	}
	tip, err := t.repo.baseTip(ctx, base)
	if err != nil {
		return "", nil, err
	}
	changes, err := t.git.changes(ctx, tip, head)
	if err != nil {
		return "", nil, err
	}
	dir = within(t.git.dir, found.dir)
	home := found.dir
	if filepath.Base(home) == "_" { // husky's own folder, which git calls, lies among the project's hooks
		home = filepath.Dir(home)
	}
	edits = map[string]string{}
	if err := t.useBases(ctx, changes, edits, func(path string) bool {
		return strings.HasPrefix(path+"/", home+"/") || strings.HasPrefix(home, path+"/") || matchesAny(hookSettings, filepath.Base(path))
	}); err != nil {
		return "", nil, err
	}
	if found.inGitDir { // a hook may find the repository by its own path
		dir = t.file("hooks")
		err = errors.Join(fileutil.RemoveTree(dir), copyHooks(found.dir, dir, t.linkTarget(ctx, tip)))
	} else {
		err = t.copyUntrackedHooks(ctx, home)
	}
	if err != nil {
		return "", nil, err
	}
	words := t.withScripts(ctx, wordsOf(t.hookText(dir, within(t.git.dir, home))), tip)
	return dir, edits, t.useBases(ctx, changes, edits, func(path string) bool { return t.isCalled(ctx, path, changes[path], words) })
}

// useBases gives the changed paths that isHook picks their old entries, and notes the new in edits.
func (t *tree) useBases(ctx context.Context, changes map[string]entries, edits map[string]string, isHook func(path string) bool) error {
	var lines, paths []string
	for path, c := range changes {
		if _, done := edits[path]; done || !isHook(path) {
			continue
		}
		edits[path] = c.New
		lines = append(lines, c.Old+"\t"+path)
		if !absent(c.Old) {
			paths = append(paths, path)
		} else if err := os.RemoveAll(filepath.Join(t.git.dir, path)); err != nil {
			return err
		}
	}
	slices.Sort(lines) // removals first
	if err := t.git.update(ctx, lines, "--replace", "--index-info"); err != nil || paths == nil {
		return err
	}
	return t.git.withPaths(paths).do(ctx, "checkout-index", "-z", "-f", "-u", "--stdin")
}

// linkTarget leads a hook that is a link to a file of the project to this worktree's.
func (t *tree) linkTarget(ctx context.Context, tip string) func(string) (string, error) {
	return func(link string) (string, error) {
		target, err := filepath.EvalSymlinks(link)
		if inside, ok := t.repo.inAnyCheckout(target); ok && err == nil {
			if tracked, _ := t.git.find(ctx, tip+":"+inside); tracked != "" {
				return filepath.Join(t.git.dir, inside), nil
			}
		}
		return target, err
	}
}

// copyUntrackedHooks brings those that an installer has put in the user's checkout.
func (t *tree) copyUntrackedHooks(ctx context.Context, home string) error {
	if filepath.IsAbs(home) {
		return nil
	}
	untracked, err := t.repo.git.list(ctx, "ls-files", "-z", "--others", "--", home)
	if err != nil {
		return err
	}
	tracked, err := t.git.list(ctx, "ls-files", "-z", "--", home)
	if err != nil {
		return err
	}
	for _, path := range untracked {
		from := filepath.Join(t.repo.git.dir, path)
		info, err := os.Stat(from)
		if errors.Is(err, fs.ErrNotExist) || slices.Contains(tracked, path) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		if err == nil {
			err = t.copyOne(from, path, info.Mode())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
