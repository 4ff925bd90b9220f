package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Gemini CLI's adapter adds an entry with this mark to this file in an agent's folder.
const adapterFile, adapterMark = ".gemini/settings.json", "Added by crux"

func (t *tree) adapterWrote(path string) bool {
	return strings.HasSuffix("/"+path, "/"+adapterFile) && strings.Contains(readLine(filepath.Join(t.git.dir, path)), adapterMark)
}

// scratch runs git with an index of crux's own, so that the agent's stays as it is.
func (t *tree) scratch() git {
	g := t.git
	g.index = t.file("crux-index")
	return g
}

// untracked lists the files that git neither tracks nor ignores, and the
// repositories that lie in the worktree without being submodules.
func (t *tree) untracked(ctx context.Context) (files, repositories []string, err error) {
	all, err := t.git.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, path := range all {
		if strings.HasSuffix(path, "/") {
			repositories = append(repositories, path)
		} else {
			files = append(files, path)
		}
	}
	return files, repositories, err
}

// snapshot returns the files as they are, as a tree and in the scratch index. A
// submodule counts as it is staged, since its folder does not follow a checkout.
func (t *tree) snapshot(ctx context.Context) (string, error) {
	g := t.scratch()
	if err := errors.Join(os.RemoveAll(g.index), os.RemoveAll(g.index+".lock")); err != nil {
		return "", err
	}
	if info, err := os.Stat(t.file("index")); err == nil {
		// By the index's time git tells which files may have changed unnoticed.
		if err := errors.Join(copyFile(t.file("index"), g.index, 0o600), os.Chtimes(g.index, info.ModTime(), info.ModTime())); err != nil {
			return "", err
		}
	}
	present, _, err := t.untracked(ctx)
	if err != nil {
		return "", err
	}
	present = slices.DeleteFunc(present, func(path string) bool { return t.Copied[path] })
	changed, err := g.list(ctx, "diff-files", "-z", "--name-status", "--ignore-submodules=all")
	if err != nil {
		return "", err
	}
	var gone []string
	for pair := range slices.Chunk(changed, 2) {
		if pair[0] == "D" {
			gone = append(gone, pair[1])
		} else {
			present = append(present, pair[1])
		}
	}
	if err := g.update(ctx, gone, "--force-remove", "--stdin"); err != nil {
		return "", err
	}
	if err := g.update(ctx, present, "--add", "--remove", "--replace", "--stdin"); err != nil {
		return "", err
	}
	return g.run(ctx, "write-tree")
}

func (g git) update(ctx context.Context, entries []string, how ...string) error {
	if len(entries) == 0 {
		return nil
	}
	return g.with(strings.Join(entries, "\x00")+"\x00").do(ctx, append([]string{"update-index", "-z"}, how...)...)
}

// work returns a snapshot without what crux put there, even if the agent has staged
// or committed that. Such a file is as it was before the set-up, or at fork.
func (t *tree) work(ctx context.Context, fork string) (string, error) {
	all, err := t.snapshot(ctx)
	if err != nil {
		return "", err
	}
	g := t.scratch()
	var restore []string
	if len(t.Made) > 0 {
		entries, err := g.list(ctx, "ls-files", "-z", "--stage")
		if err != nil {
			return "", err
		}
		now := map[string]string{}
		for _, line := range entries {
			entry, path, _ := strings.Cut(line, " 0\t")
			now[path] = entry
		}
		for path, made := range t.Made {
			if now[path] == made.New || absent(now[path]) && absent(made.New) {
				restore = append(restore, made.Old+"\t"+path)
			}
		}
	}
	changes, err := g.changes(ctx, fork, all)
	for path, c := range changes {
		if t.Copied[path] {
			restore = append(restore, c.Old+"\t"+path)
		} else if t.adapterWrote(path) {
			// Where the whole entry is committed already, a change is the agent's.
			old, _ := g.run(ctx, "cat-file", "blob", fork+":"+path)
			if strings.Count(old, adapterMark) < strings.Count(readLine(filepath.Join(t.git.dir, path)), adapterMark) {
				restore = append(restore, c.Old+"\t"+path)
			}
		}
	}
	if err != nil || len(restore) == 0 {
		return all, err
	}
	if err := g.update(ctx, restore, "--index-info"); err != nil {
		return "", err
	}
	return g.run(ctx, "write-tree")
}

// guard notes what undo is to go back to.
func (t *tree) guard(state string) error {
	t.Undo = state
	return t.note()
}

// undo takes back what has changed since guard.
func (t *tree) undo(ctx context.Context) (err error) {
	if t.Undo == "" {
		return nil
	}
	now := ""
	if !disposable(t.name) && exists(t.file("index")) {
		if now, err = t.snapshot(ctx); err == nil && now != t.Undo {
			err = t.keep(ctx, now)
		}
	}
	switch {
	case err != nil:
	case t.Undo == "HEAD":
		err = t.reset(ctx)
	case now != t.Undo:
		err = t.scratch().do(ctx, "read-tree", "--reset", "-u", t.Undo)
	}
	if err != nil {
		return err
	}
	return t.guard("")
}

// keep logs a snapshot before its files go, in case a person wrote one meanwhile.
func (t *tree) keep(ctx context.Context, snapshot string) error {
	commit, err := t.git.commit(ctx, snapshot, "Files that crux took out of "+t.name)
	if err != nil {
		return err
	}
	return t.git.do(ctx, "update-ref", "--create-reflog", "-m", "crux", sweptRef+t.name, commit)
}

// reset makes the files those of HEAD, apart from ignored ones.
func (t *tree) reset(ctx context.Context) error {
	if err := errors.Join(t.dropOperation(), t.git.do(ctx, "reset", "-q", "--hard")); err != nil {
		return err
	}
	t.Made = nil
	if strings.HasPrefix(t.name, reviewTree) { // or each review would bring a notice that the file was written
		return t.git.do(ctx, "clean", "-q", "-ffd", "-e", "**/"+adapterFile)
	}
	if disposable(t.name) {
		return t.git.do(ctx, "clean", "-q", "-ffd")
	}
	files, _, err := t.untracked(ctx)
	for _, path := range slices.DeleteFunc(files, t.adapterWrote) {
		err = errors.Join(err, os.Remove(filepath.Join(t.git.dir, path)))
		for dir := filepath.Dir(path); dir != "." && dir != t.Workdir && os.Remove(filepath.Join(t.git.dir, dir)) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	return errors.Join(err, os.MkdirAll(filepath.Join(t.git.dir, t.Workdir), 0o755))
}

// dropOperation forgets a rebase or the like that the agent left unfinished.
func (t *tree) dropOperation() (err error) {
	for _, operation := range operations {
		err = errors.Join(err, os.RemoveAll(t.file(operation.file)))
	}
	return err
}
