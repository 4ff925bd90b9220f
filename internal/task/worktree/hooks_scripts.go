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
)

// This file reads from the hooks' words which of the project's files they run.

var (
	// hookSettings are the files in which the usual hook runners are told what to run, and
	// hookKeys the keys for that in a package.json.
	hookSettings = []string{
		".pre-commit-config.y*ml", "prek.toml", "lefthook*.*ml", ".lefthook*", ".overcommit.yml", ".huskyrc*", "husky.config.*",
		".lintstagedrc*", "lint-staged.config.*", ".commitlintrc*", "commitlint.config.*", ".gitlint",
	}
	hookKeys = []string{"husky", "lint-staged", "nano-staged", "commitlint", "pre-commit", "gitHooks"}

	scriptFiles = []string{"*.sh", "*.bash", "*.js", "*.mjs", "*.cjs", "*.ts", "*.py", "*.rb", "*.pl", "*.php"}
)

// hookText returns what the hooks and their settings say, and where they link to.
func (t *tree) hookText(dirs ...string) string {
	var paths []string
	for _, dir := range dirs {
		for _, name := range hookNames {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	top, _ := os.ReadDir(t.git.dir)
	for _, file := range top {
		if matchesAny(hookSettings, file.Name()) {
			paths = append(paths, filepath.Join(t.git.dir, file.Name()))
		}
	}
	var text strings.Builder
	for _, path := range paths {
		link, _ := os.Readlink(path)
		text.WriteString(link + "\n" + string(sniff(fileutil.Resolve(path))) + "\n")
	}
	return text.String()
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`;&|()[]{},", r) })
}

// namesScript reports words among which is a script of the project's. A test is not one: like a
// gate, a hook has to run the task's.
func namesScript(words []string, path, entry string) bool {
	isScript := strings.HasPrefix(entry, "100755") || matchesAny(scriptFiles, filepath.Base(path))
	isTest := strings.Contains(path, "test") || strings.Contains(path, "spec")
	return isScript && !isTest && slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix("/"+word, "/"+path) })
}

// withScripts adds the words of the shell scripts that words name, as the commit tip has them.
func (t *tree) withScripts(ctx context.Context, words []string, tip string) []string {
	index, _ := t.git.list(ctx, "ls-tree", "-r", "-z", "--full-tree", tip) // then they name none
	all := words
	for _, line := range index {
		entry, path, _ := strings.Cut(line, "\t") // MODE blob ID
		if (strings.HasPrefix(entry, "100755") || strings.HasSuffix(path, ".sh")) && namesScript(words, path, entry) {
			all = slices.Concat(all, wordsOf(t.blob(ctx, entry)))
		}
	}
	return all
}

// blob returns the content of a tree's entry, or "".
func (t *tree) blob(ctx context.Context, entry string) string {
	content, _ := t.git.run(ctx, "cat-file", "blob", entry[strings.LastIndexByte(entry, ' ')+1:])
	return content
}

// isCalled reports a changed file of the base's that the hooks run, going by their words.
func (t *tree) isCalled(ctx context.Context, path string, c entries, words []string) bool {
	if absent(c.Old) {
		return false
	}
	if filepath.Base(path) == "package.json" {
		return !reflect.DeepEqual(hookParts(t.blob(ctx, c.Old), words), hookParts(t.blob(ctx, c.New), words))
	}
	return namesScript(words, path, c.Old)
}

// hookParts returns the settings of hook runners in a package.json, and the scripts that
// those or the hooks' words name.
func hookParts(manifest string, words []string) map[string]any {
	var all map[string]any
	_ = json.Unmarshal([]byte(manifest), &all) // a broken one has none
	parts := map[string]any{}
	for _, key := range hookKeys {
		if all[key] != nil {
			parts[key] = all[key]
		}
	}
	settings, _ := json.Marshal(parts)
	words = slices.Concat(words, wordsOf(string(settings)))
	scripts, _ := all["scripts"].(map[string]any)
	for name, script := range scripts {
		if slices.Contains(words, name) {
			parts["scripts."+name] = script
		}
	}
	return parts
}
