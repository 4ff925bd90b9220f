package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file finds the repository's hooks, and keeps a task from changing those that judge it.

// hookSettings are the files in which the usual hook runners are told what to run.
var hookSettings = []string{
	".pre-commit-config.y*ml", "prek.toml", "lefthook*.*ml", ".lefthook*", ".overcommit.yml", ".huskyrc*", "husky.config.*",
	".lintstagedrc*", "lint-staged.config.*", ".commitlintrc*", "commitlint.config.*", ".gitlint",
}

// hooksDir returns the folder of the hooks. One that is part of a checkout is relative to its top.
func (r *Repo) hooksDir(ctx context.Context) string {
	// The last value is crux's own, which switches hooks off.
	values, _ := r.git.list(ctx, "config", "-z", "--type=path", "--get-all", "core.hooksPath")
	if len(values) < 2 {
		return filepath.Join(r.common, "hooks")
	}
	dir := within(r.git.dir, values[len(values)-2])
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && filepath.IsAbs(values[len(values)-2]) {
		dir = resolved
	}
	// An installer that ran in a worktree may have written that one's path.
	for top := filepath.Dir(dir); top != filepath.Dir(top); top = filepath.Dir(top) {
		if top == r.common || top == filepath.Join(r.git.dir, ".git") {
			break
		}
		if top == r.git.dir || r.owns(top) {
			return strings.TrimPrefix(dir, top+"/")
		}
	}
	return dir
}

func (r *Repo) mayHaveHooks(ctx context.Context) bool { return r.hasHooks(r.hooksDir(ctx)) }

// hasHooks cannot know of a folder in the checkout, which the base may have and the user's branch not.
func (r *Repo) hasHooks(dir string) bool {
	return !filepath.IsAbs(dir) || isProgram(filepath.Join(dir, PreCommit)) || isProgram(filepath.Join(dir, CommitMsg))
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// useBasesHooks puts the base's hooks in a worktree that holds head, in the index too.
// It returns the entries that head has in their place.
func (t *tree) useBasesHooks(ctx context.Context, dir, head, base string) (map[string]string, error) {
	tip, err := t.repo.baseTip(ctx, base)
	if err != nil {
		return nil, err
	}
	changes, err := t.git.changes(ctx, tip, head)
	if err != nil {
		return nil, err
	}
	home := dir // husky's own folder, which git calls, lies among the project's hooks
	if filepath.Base(dir) == "_" {
		home = filepath.Dir(dir)
	}
	edits := map[string]string{}
	swap := func(isHook func(path, entry string) bool) error {
		var lines, paths []string
		for path, c := range changes {
			if _, done := edits[path]; done || !isHook(path, c.Old) {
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
	if err := swap(func(path, _ string) bool {
		return strings.HasPrefix(path+"/", home+"/") || strings.HasPrefix(home, path+"/") || matchesAny(hookSettings, filepath.Base(path))
	}); err != nil {
		return nil, err
	}
	if err := t.copyUntrackedHooks(ctx, home); err != nil {
		return nil, err
	}
	// A hook may be a link to a script of the project's, or call one.
	words := strings.FieldsFunc(t.hookText(dir, home), func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`;&|()[],", r) })
	return edits, swap(func(path, entry string) bool {
		isScript := strings.HasPrefix(entry, "100755") || strings.HasSuffix(path, ".sh") && !absent(entry)
		return isScript && slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix("/"+word, "/"+path) })
	})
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

// hookText returns what the hooks and their settings say, and where they link to.
func (t *tree) hookText(dirs ...string) string {
	var files []string
	for _, dir := range dirs {
		files = append(files, within(t.git.dir, filepath.Join(dir, PreCommit)), within(t.git.dir, filepath.Join(dir, CommitMsg)))
	}
	top, _ := os.ReadDir(t.git.dir)
	for _, file := range top {
		if matchesAny(hookSettings, file.Name()) {
			files = append(files, filepath.Join(t.git.dir, file.Name()))
		}
	}
	var text strings.Builder
	for _, file := range files {
		if target, err := filepath.EvalSymlinks(file); err == nil {
			text.WriteString(target + "\n" + string(sniff(target)) + "\n")
		}
	}
	return text.String()
}
