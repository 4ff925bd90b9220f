package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SearchPath returns the PATH with which to run a program, given the current PATH. A program that nvm or mise
// installed needs the node in its own folder, so that folder is put first.
func SearchPath(program, path string) string {
	dir := filepath.Dir(program)
	if !filepath.IsAbs(dir) || slices.Contains(filepath.SplitList(path), dir) {
		return path
	}
	node, err := os.Stat(filepath.Join(dir, "node"))
	if err != nil || !node.Mode().IsRegular() {
		return path
	}
	return strings.TrimSuffix(dir+":"+path, ":")
}
