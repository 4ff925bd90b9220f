package gatelog

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A line's weight says how likely it is to explain a failure.
const (
	failureWeight = 16  // a test or a step has failed
	errorWeight   = 4   // an error, which a test that passes may print too
	hintWeight    = 1   // a word that errors often have
	plainWeight   = 0.1 // any other line
	passWeight    = 0   // a test has passed or begun, whatever its name says
)

// keywords gives the texts that indicate each weight; the first match wins. They are searched in
// the trimmed line with a newline added at each end, so "\nok " matches at the start.
var keywords = []struct {
	weight float64
	texts  []string
}{
	{passWeight, []string{
		"\n✓", "\n✔", "\n√", "\nok ", "\nok\t", "\nPASS", "\n--- PASS", "\n--- SKIP", "\n=== RUN", "\n=== PAUSE", "\n=== CONT",
		"\n# Subtest", "[no test files]", " PASSED", " SKIPPED", " XFAIL", "... ok\n", "... ignored",
	}},
	{failureWeight, []string{
		"FAIL", "\nnot ok", "✕", "×", "✗", "✖", "\n● ", "panic:", "panicked at", "fatal error", "AssertionError",
		"Traceback (", "\nE  ", ": *** ", " failing\n", "DATA RACE", "Segmentation fault",
	}},
	{errorWeight, []string{
		"error:", "error[", " error TS", " error  ", "\nerror ", "Error:", "Error [", "ERROR", "ERR!",
		"Exception", "fatal:", "not found",
	}},
	{plainWeight, []string{"warning", "Warning", "WARN"}},
	{hintWeight, []string{"error", "Error", "fail", "Fail", "xpected", "annot", "undefined", "denied", "No such", "imed out"}},
}

// positionPattern matches the file, line and column at the start of a compiler's message.
var positionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\S+:\d+:\d+: `) })

// weighLine returns a line's weight, and the approximate offset of the keyword that decided it.
func weighLine(line string) (weight float64, at int) {
	framed := "\n" + strings.TrimSpace(line) + "\n"
	for _, group := range keywords {
		if group.weight == hintWeight && strings.Contains(line, ": ") && positionPattern().MatchString(line[:min(len(line), 300)]) {
			return errorWeight, 0
		}
		i := slices.IndexFunc(group.texts, func(text string) bool { return strings.Contains(framed, text) })
		if i >= 0 {
			return group.weight, strings.Index(framed, group.texts[i])
		}
	}
	return plainWeight, 0
}

// shapeHash returns a hash that is equal for lines that start with the same three words, ignoring
// numbers.
func shapeHash(line string) (hash uint64) {
	words := 0
	inWord := false
	for i := 0; i < len(line) && words < 3; i++ {
		c := line[i]
		switch {
		case c > '9':
			hash = hash*1099511628211 + uint64(c)
			inWord = true
		case c <= ' ' && inWord:
			words++
			inWord = false
		}
	}
	return hash
}
