package configedit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"crux/internal/fileutil"

	"golang.org/x/sys/unix"
)

const maxBackups = 20

// Saved is the result of a write.
type Saved struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	Changed bool   `json:"changed"`
	// Backup is the path of a copy of the old content. It is set if Changed is.
	Backup string `json:"backup"`
}

// Write replaces the file atomically, and keeps a backup. It leaves the file alone if the content
// is invalid (a *SyntaxError) or the file is no longer at that version (errChanged).
func (f File) Write(content, version string) (Saved, error) {
	target, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return Saved{}, err
	}
	backups, err := lockBackups(target)
	if err != nil {
		return Saved{}, fmt.Errorf("cannot keep a backup of %s: %w", f.path, err)
	}
	defer backups.Close()

	old, err := f.readVersion(version)
	if err != nil || content == old {
		return Saved{Path: f.path, Version: version}, err
	}
	if err := f.validate(content, old); err != nil {
		return Saved{}, err
	}
	saved := Saved{Path: f.path, Version: digest(content), Changed: true}
	stamp := time.Now().UTC().Format("20060102-150405.000000-")
	if saved.Backup, err = writeTemp(backups.Name(), stamp+"*"+filepath.Ext(target), old, nil); err != nil {
		return Saved{}, fmt.Errorf("cannot keep a backup of %s: %w", f.path, err)
	}
	if err := f.replace(target, content, version); err != nil {
		return Saved{}, errors.Join(err, os.Remove(saved.Backup))
	}
	all, _ := os.ReadDir(backups.Name()) // oldest first
	for _, entry := range all[:max(len(all)-maxBackups, 0)] {
		_ = os.Remove(filepath.Join(backups.Name(), entry.Name())) // if this fails, the next write tries again
	}
	return saved, nil
}

// readVersion reads the file, and fails with errChanged if it is not at that version.
func (f File) readVersion(version string) (string, error) {
	content, now, err := f.Read()
	if err == nil && now != version {
		err = f.withPath(errChanged)
	}
	return content, err
}

func (f File) replace(target, content, version string) error {
	info, err := os.Stat(target)
	// A rename would replace even a file that is read-only.
	if err = cmp.Or(err, unix.Access(target, unix.W_OK)); err != nil {
		return fmt.Errorf("cannot write %s: %w", target, err)
	}
	temporary, err := writeTemp(filepath.Dir(target), ".crux-*.tmp", content, info)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", target, err)
	}
	// Agents do not take crux's lock, so check the version again at the last moment.
	if _, err := f.readVersion(version); err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	if err := os.Rename(temporary, target); err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}

// writeTemp writes and syncs a new file, named as by os.CreateTemp. The file gets the
// owner and mode of like, or is private if like is nil.
func writeTemp(dir, pattern, content string, like os.FileInfo) (path string, err error) {
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	if like != nil {
		owner := like.Sys().(*syscall.Stat_t)
		err = cmp.Or(err, file.Chown(int(owner.Uid), int(owner.Gid)), file.Chmod(like.Mode()))
	}
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// lockBackups opens and locks the folder of a file's backups. Other writers wait until it is closed.
func lockBackups(path string) (*os.File, error) {
	state, err := fileutil.UserDir("XDG_STATE_HOME", ".local/state")
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(state, "backups", digest(path)[:12]+"-"+filepath.Base(path))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}
