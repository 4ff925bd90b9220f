package initialize

import (
	"fmt"
	"os"
	"path/filepath"

	"crux/internal/fileutil"
)

// Write saves the team file of the project in dir, and returns its path. It replaces an
// existing file only with force, and then keeps that file's name.
func (t Team) Write(dir string, force bool) (path string, err error) {
	text, err := t.render()
	if err != nil {
		return "", err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := CheckOverwrite(dir, force); err != nil {
		return "", err
	}
	path = filepath.Join(dir, ".crux", "config.yaml")
	old := existingFiles(dir)
	if len(old) > 0 {
		path = old[len(old)-1]
	}
	if err := writeFile(path, text); err != nil {
		return "", fmt.Errorf("write the team file: %w; run `crux init` in a folder that you can write to", err)
	}
	if len(old) > 1 {
		return path, os.Remove(old[0]) // a project may have only one
	}
	return path, nil
}

// CheckOverwrite returns the error with which Write would refuse to replace a team file, if any.
func CheckOverwrite(dir string, force bool) error {
	old := existingFiles(dir)
	if len(old) > 0 && !force {
		return fmt.Errorf("%s exists already; edit it, or replace it with `crux init --force`", old[len(old)-1])
	}
	return nil
}

func existingFiles(dir string) (paths []string) {
	for _, name := range []string{"config.yml", "config.yaml"} {
		path := filepath.Join(dir, ".crux", name)
		if _, err := os.Lstat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return fileutil.Replace(path, []byte(text), 0o644)
}
