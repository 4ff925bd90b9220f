// Package gitconfig formats the parts of a git config file that hold a path or another free text.
package gitconfig

import "strings"

var (
	valueEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	globEscaper  = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
)

// Quote returns a value, or the name of a subsection, in quotes.
func Quote(text string) string { return `"` + valueEscaper.Replace(text) + `"` }

// Conditions returns the conditions of includeIf that match a git folder, and those of its worktrees and submodules.
func Conditions(gitDir string) []string {
	condition := "gitdir:" + globEscaper.Replace(gitDir)
	return []string{condition, condition + "/"}
}
