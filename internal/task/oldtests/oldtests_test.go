package oldtests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/config"
)

func TestWhichFilesAreTests(t *testing.T) {
	usual := NewPaths(nil)
	for file := range strings.FieldsSeq(`a_test.go x/testdata/in.txt src/a.test.ts src/a.spec.jsx src/__tests__/a.js test.js
		src/__snapshots__/a.snap jest.config.mjs test_a.py app/tests.py x/conftest.py tests/a.rs src/a/tests.rs spec/support/a.rb
		src/test/java/A.java Shop.Tests/A.cs ATest.php ../lib/a_test.go`) {
		if !usual.IsTest(file) {
			t.Errorf("%s is no test", file)
		}
	}
	for file := range strings.FieldsSeq(`a.go latest.go contest/a.py internal/spec/a.go SPEC.md KeySpec.java package.json src/lib.rs
		.github/workflows/test.yml attestation_store.py`) {
		if usual.IsTest(file) {
			t.Errorf("%s is a test", file)
		}
	}
	own := NewPaths([]string{"*.t", "qa/*.sh"})
	if !own.IsTest("x/a.t") || !own.IsTest("qa/a.sh") || own.IsTest("x/qa/a.sh") || own.IsTest("a_test.go") || own.MayHoldTests("a.rs") {
		t.Error("tests.paths does not replace the usual names")
	}
}

func TestOnlyAPatternForTestsNamesThem(t *testing.T) {
	files := []string{"calc/a.go", "calc/a_test.go", "tests/b.py", "tests/README.md", "main.go"}
	for pattern, want := range map[string]bool{
		"calc/a_test.go": true, "**/*_test.go": true, "calc/a{,_test}.go": true, "tests": true, "tests/**": true,
		"**": false, ".": false, "calc/**": false, "calc": false, "**/*.go": false, "calc/a*": false,
	} {
		named := NewPaths(nil).Named([]string{pattern}, files)
		if got := named.Match("calc/a_test.go") || named.Match("tests/b.py"); got != want {
			t.Errorf("%s names a test: %t", pattern, got)
		}
	}
}

func TestWhichTestsASetupFileActsOn(t *testing.T) {
	files := []string{"a/b/b_test.go", "py/x/test_x.py", "new/code.py", "js/a.test.js"}
	for setup, want := range map[string]bool{
		"conftest.py": true, "py/conftest.py": true, "new/conftest.py": false, "js/__mocks__/fs.js": true,
		"a/b/main_test.go": true, "a/main_test.go": false,
	} {
		if got := NewPaths(nil).HasTestsAround(setup, files); got != want {
			t.Errorf("%s has tests around it: %t", setup, got)
		}
	}
}

func TestWhichGatesOnlyCheckStyle(t *testing.T) {
	for run, want := range map[string]bool{
		`test -z "$(gofmt -l .)"`: true, "go vet ./...": true, "golangci-lint run": true, "npm run lint": true, "npx eslint src test": true,
		"cd web && npm run format:check": true, "python -m flake8 src tests": true, "uv run ruff check; black --check .": true,
		"cargo fmt --check": true, "cargo clippy --tests": true, "make lint fmt": true, "./scripts/lint.sh": true,
		"gofmt -w . && git diff --exit-code": true, "go run honnef.co/go/tools/cmd/staticcheck@latest ./...": true,

		"go test ./format": false, "go vet ./... && go test ./...": false, "make lint test": false, "make lint check": false, "make": false,
		"pytest --flake8": false, "sh tests/format.sh": false, "npx jest lint": false, "npm run lint-and-test": false, "tsc": false,
		"exit 1": false, "": false,
	} {
		if got := IsStyleGate(config.Gate{Name: run, Run: run}); got != want {
			t.Errorf("%s only checks style: %t", run, got)
		}
	}
	if !IsStyleGate(config.Gate{Name: "lint", Run: "./house-rules"}) || IsStyleGate(config.Gate{Name: "lint", Run: "eslint . && jest"}) {
		t.Error("a gate's name is misread")
	}
}

func TestALackOfCoverageIsNoFailureOfTheTests(t *testing.T) {
	for _, output := range []string{
		"ERROR: Coverage failure: total of 80 is less than fail-under=90\nFAIL Required test coverage of 90% not reached. Total coverage: 80.00%\n2 passed",
		"Jest: \"global\" coverage threshold for lines (90%) not met: 80%\nTests: 2 passed, 2 total",
		"# fail 0\nERROR: Coverage for lines (80%) does not meet global threshold (90%)",
		"ok  \tshop\t0.1s\tcoverage: 50.0% of statements\nFAIL: coverage 50% < 90%",
	} {
		if IsTestFailure("test", output, false) {
			t.Errorf("this counts:\n%s", output)
		}
	}
	if IsTestFailure("make coverage", "(exit status 1)", false) || IsTestFailure("check", "(exit status 1)", true) {
		t.Error("a silent threshold counts")
	}
	if !IsTestFailure("pytest --cov", "> jest --coverage --coverageThreshold\nKilled", false) {
		t.Error("an unknown failure is excused")
	}
}

func TestAFailedTestIsNeverExcused(t *testing.T) {
	for runner := range strings.FieldsSeq("cargo go go-build go-panic jest maven mocha node-spec node-tap pytest vitest") {
		output, err := os.ReadFile(filepath.Join("../gatelog/testdata", runner+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		plain := lazyRegexp(`\x1b\[\d*m`)().ReplaceAllString(string(output), "")
		_, plain, _ = strings.Cut(plain, "-- output --")
		if !IsTestFailure("coverage", plain+"\ncoverage is below 90%", true) {
			t.Errorf("the failure of %s is excused", runner)
		}
	}
}

func TestWhichPatchesOnlyAddTests(t *testing.T) {
	for hunks, want := range map[string]bool{
		"+\n+func TestB(t *testing.T) {\n+\treturn\n+}":                                                true,
		"-import \"testing\"\n+import (\n+\t\"fmt\"\n+\t\"testing\"\n+)":                               true,
		"-import { a } from './a'\n+import { a, b } from './a'\n@@ -9,0 +10 @@\n+  it('b', () => b())": true,
		"-})\n\\ No newline at end of file\n+})\n+test('b', b)":                                        true,
		"+    #[test]\n+    fn b() {}":                                                                 true,

		"+\tt.Skip()": false, "+    return": false, "+it.only('b', b)": false, "+exit 0": false, "+@pytest.mark.skip": false,
		"-it('a', a)\n+it('b', b)": false, "-    assert a()": false,
	} {
		if got := OnlyAddsTests("diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -9,0 +10 @@\n" + hunks + "\ndiff --git a/y b/y\n--- a/y\n"); got != want {
			t.Errorf("this only adds tests: %t\n%s", got, hunks)
		}
	}
}

func TestRustsOwnTestsArePutBack(t *testing.T) {
	const (
		oldModule = "#[cfg(test)]\nmod tests {\n    const JSON: &str = r#\"{\n}\n\"#;\n\n    #[test]\n    fn a() {}\n}\n"
		newModule = "#[cfg(test)]\n#[allow(unused)]\nmod tests {\n    fn b() {}\n}\n"
	)
	for after, want := range map[string]string{
		"new\n" + oldModule:                     "new\n" + oldModule,
		"new\n" + newModule + "\nfn f() {\n}\n": "new\n" + oldModule + "\nfn f() {\n}\n",
		"#[cfg(test)]\nmod tests;\nnew\n":       oldModule + "new\n",
		"#[cfg(test)]\nmod tests {}\nnew\n":     oldModule + "new\n",
		"new\n":                                 "new\n\n" + oldModule,
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			got := RestoreModules(strings.ReplaceAll("old\n"+oldModule, "\n", newline), strings.ReplaceAll(after, "\n", newline))
			if strings.ReplaceAll(got, "\r", "") != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}
