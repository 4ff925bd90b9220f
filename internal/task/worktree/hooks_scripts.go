package worktree

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/task/worktree/git"
)

// This file guesses which of the project's files the hooks run, from the words in the hooks' text.

var (
	// hookConfigFiles are the config files of the common hook managers.
	hookConfigFiles = []string{
		".pre-commit-config.y*ml", "prek.toml", "lefthook*.*ml", ".lefthook*", ".overcommit.yml", ".huskyrc*", "husky.config.*",
		".lintstagedrc*", "lint-staged.config.*", ".commitlintrc*", "commitlint.config.*", ".gitlint",
	}
	// hookPackageKeys are the keys that configure a hook manager in a package.json.
	hookPackageKeys = []string{"husky", "lint-staged", "nano-staged", "commitlint", "pre-commit", "gitHooks"}

	scriptFiles = []string{"*.sh", "*.bash", "*.js", "*.mjs", "*.cjs", "*.ts", "*.py", "*.rb", "*.pl", "*.php"}
)

// hookText returns the text of the hooks and of their config files, with the targets of those that
// are links.
func (w *worktree) hookText(dirs ...string) string {
	var paths []string
	for _, dir := range dirs {
		for _, name := range hookNames {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	top, _ := os.ReadDir(w.git.Dir)
	for _, file := range top {
		if matchesAny(hookConfigFiles, file.Name()) {
			paths = append(paths, filepath.Join(w.git.Dir, file.Name()))
		}
	}
	var text strings.Builder
	for _, path := range paths {
		link, _ := os.Readlink(path)
		text.WriteString(link + "\n" + string(readStart(fileutil.Resolve(path))) + "\n")
	}
	return text.String()
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`;&|()[]{},", r) })
}

// mentionsScript reports whether path is a script that one of the words names. entry starts with
// the file's mode. Tests do not count: like a gate, a hook must run the task's version of a test.
func mentionsScript(words []string, path, entry string) bool {
	isScript := strings.HasPrefix(entry, "100755") || matchesAny(scriptFiles, filepath.Base(path))
	isTest := strings.Contains(path, "test") || strings.Contains(path, "spec")
	namesPath := func(word string) bool { return strings.HasSuffix("/"+word, "/"+path) }
	return isScript && !isTest && slices.ContainsFunc(words, namesPath)
}

// addScriptWords adds the words of the shell scripts that words name. It reads the scripts from the
// commit tip.
func (w *worktree) addScriptWords(ctx context.Context, words []string, tip string) []string {
	index, _ := w.git.List(ctx, "ls-tree", "-r", "-z", "--full-tree", tip) // on failure, nothing is added
	all := words
	for _, line := range index {
		entry, path, _ := strings.Cut(line, "\t") // MODE blob ID
		if (strings.HasPrefix(entry, "100755") || strings.HasSuffix(path, ".sh")) && mentionsScript(words, path, entry) {
			all = slices.Concat(all, splitWords(w.readBlob(ctx, entry)))
		}
	}
	return all
}

// readBlob returns the content of a tree entry, or "".
func (w *worktree) readBlob(ctx context.Context, entry string) string {
	content, _ := w.git.Output(ctx, "cat-file", "blob", entry[strings.LastIndexByte(entry, ' ')+1:])
	return content
}

// isRunByHooks reports whether a change affects something of the base's that the hooks run, judging
// by their words.
func (w *worktree) isRunByHooks(ctx context.Context, path string, c git.FileChange, words []string) bool {
	if git.IsAbsent(c.Old) {
		return false
	}
	if filepath.Base(path) == "package.json" {
		return !reflect.DeepEqual(hookSettingsIn(w.readBlob(ctx, c.Old), words), hookSettingsIn(w.readBlob(ctx, c.New), words))
	}
	return mentionsScript(words, path, c.Old)
}

// hookSettingsIn returns the hook managers' settings in a package.json, with the scripts that those
// settings or the words name.
func hookSettingsIn(manifest string, words []string) map[string]any {
	var all map[string]any
	_ = json.Unmarshal([]byte(manifest), &all) // an invalid file has no settings
	parts := map[string]any{}
	for _, key := range hookPackageKeys {
		if all[key] != nil {
			parts[key] = all[key]
		}
	}
	settings, _ := json.Marshal(parts)
	words = slices.Concat(words, splitWords(string(settings)))
	scripts, _ := all["scripts"].(map[string]any)
	for name, script := range scripts {
		if slices.Contains(words, name) {
			parts["scripts."+name] = script
		}
	}
	return parts
}
