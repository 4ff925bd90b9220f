package oldtests

import (
	"slices"
	"strings"
)

var (
	// declarationPattern matches the line that starts a test or a snapshot.
	declarationPattern = lazyRegexp(
		`^func (Test|Example|Fuzz|Benchmark)`, `^(async )?def test`, `^class Test`, `^(await )?(it|test|describe|t\.Run|t\.test)(\.each)?\(`,
		`^#\[(\w+::)?test\b`, `^@(Parameterized)?Test\b`, `^\[(Fact|Theory|Test)\b`, `^(it|test|describe) .* do$`, `^exports\[`)
	// importPattern matches a line of an import, which may span several.
	importPattern = lazyRegexp(`^(import|from|use|using|require|#include)\b`, `= require\(`, `^\} from `, `^(\w+ )?"[^"]+"$`, `^\w+,$`, `^\)?$`)
)

// OnlyAddsTests reports whether a patch with no lines of context only inserts tests and changes imports.
func OnlyAddsTests(patch string) bool {
	if strings.Contains(patch, "\nBinary files ") || strings.Contains(patch, "\nold mode ") {
		return false
	}
	for _, hunk := range strings.Split(patch, "\n@@ ")[1:] {
		hunk, _, _ = strings.Cut(hunk, "\ndiff --git ")
		_, hunk, _ = strings.Cut(hunk, "\n") // the rest of its header
		removed := linesWithSign(hunk, "-")
		added := linesWithSign(hunk, "+")
		// A last line that gains a newline is removed and added again.
		if len(removed) > 0 && len(added) > 0 && removed[0] == added[0] {
			removed = removed[1:]
		}
		isNewTest := slices.ContainsFunc(added, declarationPattern().MatchString)
		if !areImports(removed) || !isNewTest && !areImports(added) {
			return false
		}
	}
	return true
}

func linesWithSign(hunk, sign string) (lines []string) {
	for line := range strings.Lines(hunk) {
		if text, hasSign := strings.CutPrefix(line, sign); hasSign {
			lines = append(lines, strings.TrimSpace(text))
		}
	}
	return lines
}

func areImports(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return !importPattern().MatchString(line) })
}
