package oldtests

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"crux/internal/config"
)

// With the old tests back, a formatter may object to their layout, a linter to code that only new tests use, and a
// coverage threshold to the lack of those. No old test has failed then. These rules excuse only what they recognise,
// since a false alarm costs one review, and a miss merges a broken change.

// These patterns match one word of a command.
var (
	styleWord = lazyRegexp(`^(\S*/)?(check[:_-])?([\w-]*lint|(go|rust|sh)?fmt|(clang-)?format|gofumpt|goimports|vet|staticcheck|deadcode|` +
		`prettier|biome|knip|ruff|black|isort|flake8|vulture|clippy|rubocop|shellcheck|codespell)([:_-](check|ci|js|ts|css|go|py)|\.sh|@\S+)?$`)
	testWord = lazyRegexp(`test|spec|jest|mocha|bats`)
	// A task runner takes several targets at once.
	taskRunner = lazyRegexp(`^(g?make|just|task|rake|gradlew?|mvnw?|tox|nox|run-[sp]|npm-run-all|turbo|nx|concurrently)$`)
)

var (
	commandSeparator = lazyRegexp(`&&|\|\||[;\n]`)
	// idleCommand matches a command that checks nothing.
	idleCommand = lazyRegexp(`^[\s{}()]*($|#|(cd|set|export|echo|exit|git diff)\b)`)

	coverageName = lazyRegexp(`(^|[ /:])cov(er(age)?)?(\.sh)?$`)
	lowCoverage  = lazyRegexp(`(?i)(^|[^\w-])coverage\b.*(below|(less|lower) than|<|threshold|not (been )?(met|reached)|too low|minimum|required)`,
		`(insufficient|low) coverage`)
	failedTest = lazyRegexp(`^\s*(--- FAIL|FAIL(ED)?\b|not ok\b|panic:|✖ failing tests)`, `\b[1-9]\d* (failed|failing|failures?)\b`,
		`\b(fail|Failed:|Failures:|Errors:) +[1-9]`, `\berrors? (in \d|during collection)`, `AssertionError`)
)

// IsStyleGate reports whether a gate only lints or checks the format, by its commands or else by its name.
func IsStyleGate(gate config.Gate) bool {
	commands := slices.DeleteFunc(commandSeparator().Split(gate.Run, -1), idleCommand().MatchString)
	hasOther := slices.ContainsFunc(commands, func(command string) bool { return !isStyleCommand(command) })
	return len(commands) > 0 && !hasOther || styleWord().MatchString(gate.Name) && !testWord().MatchString(gate.Run)
}

// isStyleCommand goes by the first word that says something: `eslint test` lints, and `go test ./lint` does not.
func isStyleCommand(command string) bool {
	isSeparator := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune("\"'`$()", c) }
	words := slices.DeleteFunc(strings.FieldsFunc(command, isSeparator), func(word string) bool { return word[0] == '-' })
	if len(words) > 1 && taskRunner().MatchString(path.Base(words[0])) {
		return !slices.ContainsFunc(words[1:], func(target string) bool { return !styleWord().MatchString(target) })
	}
	for i, word := range words {
		isShellsTest := i == 0 && word == "test"
		if testWord().MatchString(word) && !isShellsTest && !strings.HasSuffix(word, "@latest") {
			return false
		}
		if styleWord().MatchString(word) {
			return true
		}
	}
	return false
}

// IsTestFailure reports whether a gate's failure, with the old tests back, counts as a failure of those tests.
// If the task has only added tests, the old ones have just passed among them, so it takes a failed test in the
// output to show that an added line has silenced one.
func IsTestFailure(gate, output string, onlyAddsTests bool) bool {
	isCoverage := coverageName().MatchString(gate)
	for line := range strings.Lines(output) {
		if lowCoverage().MatchString(line) {
			isCoverage = true
		} else if failedTest().MatchString(line) {
			return true
		}
	}
	return !isCoverage && !onlyAddsTests
}
