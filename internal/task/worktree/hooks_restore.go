package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// keepingHooks calls run, and then puts the user's hooks back as they were. The set-up of
// a task's work may install that work's hooks, and an agent's worktree shares the user's.
func (r *Repo) keepingHooks(ctx context.Context, run func()) error {
	unlock, err := r.lock(ctx, hooksLock)
	if err != nil {
		return err
	}
	defer unlock()
	scratch, remove, err := r.scratchDir()
	if err != nil {
		return err
	}
	defer remove()
	hooks := filepath.Join(r.common, "hooks")
	kept := filepath.Join(scratch, "hooks")
	if err := copyHooks(hooks, kept, os.Readlink); err != nil {
		return err
	}
	state := stateOf(hooks)
	setting, err := r.git.ask(ctx, "config", "--local", "core.hooksPath")
	if err != nil {
		return err
	}

	run()

	ctx = context.WithoutCancel(ctx)
	if stateOf(hooks) != state {
		err = errors.Join(os.RemoveAll(hooks), os.Rename(kept, hooks))
	}
	now, other := r.git.ask(ctx, "config", "--local", "core.hooksPath")
	switch {
	case other != nil || now == setting:
	case setting == "":
		other = r.git.do(ctx, "config", "--local", "--unset-all", "core.hooksPath")
	default:
		other = r.git.do(ctx, "config", "--local", "--", "core.hooksPath", setting)
	}
	return errors.Join(err, other)
}

// copyHooks copies a folder, which may be missing. target says where the copy of a link leads.
func copyHooks(from, to string, target func(link string) (string, error)) error {
	files, _ := os.ReadDir(from)
	err := os.MkdirAll(to, 0o755)
	for _, file := range files {
		source := filepath.Join(from, file.Name())
		copied := filepath.Join(to, file.Name())
		info, statErr := file.Info()
		switch {
		case statErr != nil:
		case info.IsDir():
			err = errors.Join(err, copyHooks(source, copied, target))
		case info.Mode().IsRegular():
			err = errors.Join(err, copyFile(source, copied, info.Mode().Perm()))
		default:
			if path, linkErr := target(source); linkErr == nil { // git would not run any other
				err = errors.Join(err, os.Symlink(path, copied))
			}
		}
	}
	return err
}
