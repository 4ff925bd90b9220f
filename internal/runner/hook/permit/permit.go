// Package permit decides whether a shell command line is covered by an agent's `allow` list.
// It is for agents that have no such list of their own that can be set for one launch,
// and so ask crux: through a hook, or over ACP. Start reading at Rules.Allows.
package permit

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxLine is the longest line that is checked. The parser is recursive, and a longer one could exhaust its stack.
const maxLine = 64 << 10

// Rules say what an agent may run without asking.
type Rules struct {
	// Commands may each be followed by any further arguments.
	Commands []string
	// Dir is the agent's folder. The commands may run there, or below it.
	Dir string
}

// Allows reports whether a shell command line runs an allowed command, and does nothing
// else that needs a person's approval. The line starts in dir, or in the agent's folder if
// dir is "". Any syntax that is not known to be harmless is refused.
func (r Rules) Allows(line, dir string) bool {
	if dir != "" && !IsInside(r.Dir, dir) {
		return false
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Dir, dir)
	}
	s := script{rules: r, dirs: []string{dir}}
	return s.allows(line)
}

// Covers is Allows for a line whose folder does not exist yet. It reads no file, and so refuses a cd.
func Covers(commands []string, line string) bool {
	s := script{rules: Rules{Commands: commands}}
	return s.allows(line)
}

func (s *script) allows(line string) bool {
	// Shells disagree on what these two characters do.
	if len(line) > maxLine || strings.ContainsAny(line, "\x00\r") {
		return false
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
	return err == nil && s.isSafe(file) && s.usesRule
}
