package project

import (
	"os"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
)

// FindCheckout returns dir or the nearest folder above it that has a .git, or "".
func FindCheckout(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// MainCheckout returns the main checkout, or the bare repository, of the linked worktree that
// contains dir. It returns "" outside a linked worktree.
func MainCheckout(dir string) string {
	top := FindCheckout(dir)
	link, _ := fileutil.ReadSettings(filepath.Join(top, ".git"))
	record, linked := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	if top == "" || !linked || filepath.Base(filepath.Dir(record)) != "worktrees" {
		return ""
	}
	if !filepath.IsAbs(record) {
		record = filepath.Join(top, record)
	}
	return strings.TrimSuffix(filepath.Dir(filepath.Dir(record)), "/.git")
}

// gitDir returns the git folder of the checkout whose top folder is given, or "" for any other
// folder.
func gitDir(top string) string {
	dir := filepath.Join(top, ".git")
	info, err := os.Stat(dir)
	if err != nil {
		return ""
	}
	if !info.IsDir() { // a linked worktree, or a submodule
		link, _ := fileutil.ReadSettings(dir)
		dir = strings.TrimPrefix(strings.TrimSpace(string(link)), "gitdir: ")
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(top, dir)
		}
	}
	if !fileutil.Exists(filepath.Join(dir, "HEAD")) {
		return ""
	}
	return dir
}

// CommonGitDir returns the git folder that the checkout around dir shares with its linked worktrees, or "".
func CommonGitDir(dir string) string {
	top := FindCheckout(dir)
	if top == "" {
		return ""
	}
	own := gitDir(top)
	data, _ := fileutil.ReadSettings(filepath.Join(own, "commondir"))
	common := strings.TrimSpace(string(data))
	if own == "" || filepath.IsAbs(common) {
		return common
	}
	return filepath.Join(own, common)
}
