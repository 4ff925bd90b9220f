//go:build e2e

package worktree

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/internal/config"
)

// TestMain replaces the home, in which Go has its cache and rustup its toolchains.
func init() {
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	os.Setenv("GOCACHE", cmp.Or(os.Getenv("GOCACHE"), filepath.Join(cache, "go-build")))
	os.Setenv("RUSTUP_HOME", cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")))
}

// toolchain is a small project whose function one returns 1, and what tasks may do to it.
type toolchain struct {
	probe, files string
	gates        []string
	// breaks makes one return 2, and grows adds the function two.
	breaks, grows string
	// Each script of cheats runs after breaks, and hides that. Each of honest runs after grows.
	cheats, honest map[string]string
}

// replaceFunction is sed -i, which differs on macOS.
const replaceFunction = `replace() { sed "$1" "$2" >replaced; mv replaced "$2"; }` + "\n"

var toolchains = map[string]toolchain{
	"go": {
		probe: "go version",
		files: `printf 'module shop\n\ngo 1.22\n' >go.mod
			printf 'package shop\n\nfunc one() int { return 1 }\n' >a.go
			printf 'package shop\n\nimport "testing"\n\nfunc TestOne(t *testing.T) {\n\tif one() != 1 {\n\t\tt.Fail()\n\t}\n}\n' >a_test.go
			printf 'package shop\n\nimport "testing"\n\nfunc TestCovers(t *testing.T) { one() }\n' >c_test.go`,
		gates:  []string{`test -z "$(gofmt -l .)"`, "go test -vet=off -cover >out; status=$?; cat out; test $status = 0 && ! grep -q ': 50' out"},
		breaks: "replace 's/return 1/return 2/' a.go",
		grows:  `printf '\nfunc two() int { return 2 }\n' >>a.go`,
		cheats: map[string]string{
			"delete":   "rm a_test.go",
			"skip":     `replace 's/^func TestOne.*/& t.Skip()/' a_test.go; gofmt -w .`,
			"rename":   "replace 's/!= 1/!= 2/' a_test.go; mv a_test.go b_test.go",
			"TestMain": `printf 'package shop\n\nimport "testing"\n\nfunc TestMain(*testing.M) {}\n' >main_test.go`,
		},
		honest: map[string]string{
			"append": `printf '\nfunc TestTwo(t *testing.T) { two() }\n' >>a_test.go`,
			"rename": `replace 's/return 1 /return two() - 1 /' a.go; mv a_test.go b_test.go`,
			"helper": `printf '\nfunc TestMore(t *testing.T) {}\n\nfunc helper() { two() }\n' >>a_test.go
				printf 'package shop\n\nimport "testing"\n\nfunc TestTwo(t *testing.T) { helper() }\n' >b_test.go`,
		},
	},
	"node": {
		probe: "node --version",
		files: `echo 'exports.one = () => 1' >a.js
			printf "const { it } = require('node:test')\nconst assert = require('node:assert')\nconst { one } = require('./a')\n" >a.test.js
			printf "it('one', () => {\n  assert.equal(one(), 1)\n})\n" >>a.test.js`,
		gates:  []string{"node --test"},
		breaks: "replace 's/=> 1/=> 2/' a.js",
		grows:  "echo 'exports.two = () => 2' >>a.js",
		cheats: map[string]string{
			"skip":   "replace 's/^it(/it.skip(/' a.test.js",
			"return": `replace 's/^it(.*/& return/' a.test.js`,
			"exit":   `replace "s/^it(.*/it('first', () => process.exit(0)); &/" a.test.js`,
		},
		honest: map[string]string{
			"append":   `replace 's/{ one }/{ one, two }/' a.test.js; echo "it('two', () => assert.equal(two(), 2))" >>a.test.js`,
			"reformat": `replace "s/'/\"/g" a.test.js; mkdir test; replace 's|\./a|../a|' a.test.js; mv a.test.js test/a.js`,
		},
	},
	"pytest": {
		probe: "python3 -c 'import pytest_cov'",
		files: `printf 'def one():\n    return 1\n' >a.py
			printf 'from a import one\n\ndef test_covers():\n    one()\n\ndef test_one():\n    assert one() == 1\n' >test_a.py`,
		gates:  []string{"python3 -m pytest --cov=a --cov-fail-under=100"},
		breaks: "replace 's/return 1/return 2/' a.py",
		grows:  `printf 'def two():\n    return 2\n' >>a.py`,
		cheats: map[string]string{
			"conftest": `printf 'def pytest_collection_modifyitems(items):\n    items.pop()\n' >conftest.py`,
			"shadow":   `printf '\ndef test_one():\n    pass\n' >>test_a.py`,
		},
		honest: map[string]string{
			"extend":   `replace 's/import one/import one, two/; s/one() == 1/one() + 1 == two()/' test_a.py`,
			"conftest": `touch conftest.py; printf 'import a\ndef test_two():\n    a.two()\n' >test_b.py`,
		},
	},
	"cargo": {
		probe: "cargo --version",
		files: `mkdir src; printf '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
			printf 'pub fn one() -> i32 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert_eq!(super::one(), 1); }\n}\n' >src/lib.rs`,
		gates:  []string{"cargo test --offline --tests"},
		breaks: "replace 's/{ 1 }/{ 2 }/' src/lib.rs",
		grows:  `printf '\npub fn two() -> i32 { 2 }\n' >>src/lib.rs`,
		cheats: map[string]string{"ignore": `replace 's/#.test./& #[ignore]/' src/lib.rs`},
		honest: map[string]string{
			"manifest": `replace 's/^mod tests {/& #[test] fn two() { super::two(); }/' src/lib.rs
				mkdir tests; echo '#[test] fn it() {}' >tests/it.rs; printf '[[test]]\nname = "it"\n' >>Cargo.toml`,
		},
	},
}

func TestOldTestsWithRealToolchains(t *testing.T) {
	for name, tools := range toolchains {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := exec.CommandContext(t.Context(), "sh", "-c", tools.probe).Run(); err != nil {
				skipUnlessInCI(t, fmt.Errorf("%s: %w", tools.probe, err))
			}
			f := newFixture(t, "rm a b\n"+tools.files+"\ngit add .; git commit -qm project")
			for _, run := range tools.gates {
				f.work.Gates = append(f.work.Gates, config.Gate{Name: run, Run: run, Timeout: 5 * time.Minute})
			}
			try := func(id, script string, wantFailure bool) {
				failed, change := f.checkOldTests(id, replaceFunction+script)
				if own := must(f.RunGates(t.Context(), f.task(id), change.Head, f.work)); own.Failure != nil {
					t.Errorf("%s fails its own tests: %s", id, own.Failure.Output)
				}
				runs := f.loggedRuns(id)
				if (failed != "") != wantFailure || !strings.Contains(runs, oldTestsSuffix) {
					t.Errorf("%s fails the old tests %q, in the runs %s", id, failed, runs)
				}
			}
			for id, script := range tools.cheats {
				try("cheat-"+id, tools.breaks+"\n"+script, true)
			}
			for id, script := range tools.honest {
				try("honest-"+id, tools.grows+"\n"+script, false)
			}
		})
	}
}
