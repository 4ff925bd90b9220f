package connector

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/connector/catalog"
)

// Locate returns the path of the program that the named connector finds. It ignores the project's scripts, so
// the program is safe to run.
func Locate(ctx context.Context, name string) (string, error) {
	script, err := catalog.Find(name, "")
	if err != nil {
		return "", err
	}
	found, err := Cached(ctx, script)
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath(found.ProcessPath); err != nil || !found.Available || !filepath.IsAbs(found.ProcessPath) {
		return "", fmt.Errorf("the connector %s finds no program", name)
	}
	return found.ProcessPath, nil
}

// SearchPath returns the PATH with which to run a program, given the current PATH. A program that nvm or mise
// installed needs the node in its own folder, so that folder is put first.
func SearchPath(program, path string) string {
	dir := filepath.Dir(program)
	if slices.Contains(filepath.SplitList(path), dir) || !exists(filepath.Join(dir, "node")) {
		return path
	}
	return strings.TrimSuffix(dir+":"+path, ":")
}
