// Package oldtests has the rules for running the base's tests on a task's code. It does no I/O: package
// worktree puts the tests back and runs the gates, and package task decides what follows a failure.
//
// paths.go says which files are tests, and rust.go finds the tests inside Rust's source files. failure.go
// tells a failure of the old tests from one of a linter or a coverage threshold, with the help of additions.go.
package oldtests

import (
	"path"
	"slices"
	"strings"

	"crux/internal/glob"
)

// setupNames are the files that a test runner loads unasked. A new one can skip the tests around it.
var setupNames = []string{
	"conftest.py", "pytest.ini", "{jest,vitest}.{config,setup}.*", "setupTests.*", ".mocharc*", ".rspec", "phpunit.xml*", "__mocks__",
}

// usualNames is the default of tests.paths, together with setupNames.
var usualNames = []string{
	"test", "tests", "Tests", "*.Tests", "__tests__", "androidTest", "e2e", "**/spec/**/*.{rb,cr,lua,js,ts}", "**/t/*.t",
	"testdata", "fixtures", "__fixtures__", "__snapshots__", "*.snap", "*.golden",
	"*_{test,tests,unittest}.*", "test_*.*", "test*.py", "*.{test,spec,test-d,cy}.*", "*_spec.{rb,cr,lua}", "*.bats", "*.feature",
	"{test,tests,test-*,*-test}.{js,cjs,mjs,ts,py,rs,sh}", "*{Test,Tests}.{java,kt,scala,groovy,cs,fs,swift,php}", "*Spec.{scala,groovy,js}",
}

// Paths tells test files from others. Like all paths here, theirs are relative to the project's folder.
type Paths struct {
	tests, setup glob.Set
	isDefault    bool
}

// NewPaths prepares the patterns of tests.paths, which are nil for the usual names.
func NewPaths(patterns []string) Paths {
	isDefault := patterns == nil
	if isDefault {
		patterns = slices.Concat(usualNames, setupNames)
	}
	return Paths{tests: compileForAnyFolder(patterns), setup: compileForAnyFolder(setupNames), isDefault: isDefault}
}

// compileForAnyFolder lets a pattern with no slash match at any depth, as in .gitignore.
func compileForAnyFolder(patterns []string) glob.Set {
	patterns = slices.Clone(patterns)
	for i, pattern := range patterns {
		if !strings.Contains(pattern, "/") {
			patterns[i] = "**/" + pattern
		}
	}
	return glob.Compile(patterns)
}

// IsTest reports whether a file is a test, or a fixture, a snapshot or a setting of the tests.
func (p Paths) IsTest(file string) bool {
	if p.isDefault { // the usual names also count in the rest of the repository
		file = strings.ReplaceAll(file, "../", "")
	}
	return p.tests.Match(file)
}

// MayHoldTests reports whether a file that is no test may have tests inside it, for RestoreModules.
func (p Paths) MayHoldTests(file string) bool {
	return p.isDefault && path.Ext(file) == ".rs" && !p.IsTest(file)
}

// GoSetupPattern matches the line that makes a Go test file a setup file, as a regular expression of POSIX.
const GoSetupPattern = `^func (TestMain|init)\(`

// IsSetup reports whether the name of a test file makes it a setup file, which acts on the tests around it.
func (p Paths) IsSetup(file string) bool { return p.setup.Match(strings.ReplaceAll(file, "../", "")) }

// HasTestsAround reports whether one of files is a test that a setup file would act on.
func (p Paths) HasTestsAround(setup string, files []string) bool {
	setup, _, _ = strings.Cut(setup, "__mocks__/")
	folder, _ := path.Split(setup)
	return slices.ContainsFunc(files, func(file string) bool {
		inside, isInside := strings.CutPrefix(file, folder)
		isOtherGoPackage := path.Ext(setup) == ".go" && strings.Contains(inside, "/")
		return isInside && !isOtherGoPackage && p.IsTest(file)
	})
}

// Named returns those of a task's patterns that name tests: of the repository's files, they match no others.
// A pattern such as ** or src/** says where a task may work, and not that its tests are meant to change.
func (p Paths) Named(patterns, files []string) (named glob.Set) {
	for one := range slices.Chunk(glob.Compile(patterns), 1) {
		if !slices.ContainsFunc(files, func(file string) bool { return one.Match(file) && !p.IsTest(file) }) {
			named = append(named, one...)
		}
	}
	return named
}
