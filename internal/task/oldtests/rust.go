package oldtests

import (
	"regexp"
	"strings"
	"sync"
)

// RustModuleMark is in each Rust file that has tests inside it.
const RustModuleMark = "#[cfg(test)]"

// modulePattern matches a module of tests as rustfmt lays it out, and captures its name. A brace that
// starts a line ends the module only before a blank line, since one may also be inside a string.
var modulePattern = lazyRegexp(`(?m)^#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub\S* )?mod (\w+)(?:;| \{(?:\}|(?s:.*?)^\}(?:\s*\z|\r?\n\r?\n)))`)

func lazyRegexp(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}

// RestoreModules returns a Rust file's new text with the modules of tests that its old text had.
func RestoreModules(before, after string) string {
	current := map[string]string{}
	for _, match := range modulePattern().FindAllStringSubmatch(after, -1) {
		current[match[1]] = strings.TrimSpace(match[0])
	}
	for _, match := range modulePattern().FindAllStringSubmatch(before, -1) {
		old := strings.TrimSpace(match[0])
		if module, isThere := current[match[1]]; isThere {
			after = strings.Replace(after, module, old, 1)
		} else {
			after += "\n" + old + "\n"
		}
	}
	return after
}
