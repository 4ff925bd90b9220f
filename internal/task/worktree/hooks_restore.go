package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// withHooksRestored calls run, and then puts the user's hooks back as they were. An agent's
// worktree shares its hooks with the user's checkout, and the setup command may install hooks that
// the task has changed.
func (r *Repo) withHooksRestored(ctx context.Context, run func()) error {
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
	hooks := filepath.Join(r.commonDir, "hooks")
	backup := filepath.Join(scratch, "hooks")
	if err := copyHooks(hooks, backup, os.Readlink); err != nil {
		return err
	}
	before := fingerprint(hooks)
	setting, err := r.git.Query(ctx, "config", "--local", "core.hooksPath")
	if err != nil {
		return err
	}

	run()

	ctx = context.WithoutCancel(ctx)
	if fingerprint(hooks) != before {
		err = errors.Join(os.RemoveAll(hooks), os.Rename(backup, hooks))
	}
	now, configErr := r.git.Query(ctx, "config", "--local", "core.hooksPath")
	switch {
	case configErr != nil || now == setting:
	case setting == "":
		configErr = r.git.Run(ctx, "config", "--local", "--unset-all", "core.hooksPath")
	default:
		configErr = r.git.Run(ctx, "config", "--local", "--", "core.hooksPath", setting)
	}
	return errors.Join(err, configErr)
}

// copyHooks copies a folder, which may be missing. target returns the target for the copy of a
// symlink.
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
			if path, linkErr := target(source); linkErr == nil { // git would not run a broken link either
				err = errors.Join(err, os.Symlink(path, copied))
			}
		}
	}
	return err
}
