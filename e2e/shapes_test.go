//go:build e2e && agents

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crux/e2e/realagent"
	"crux/pkg/types"
)

// shape is a small repository of a usual kind. Its code says hello, and a task makes it say hi.
type shape struct {
	name  string
	files map[string]string
	// install is what its user ran after cloning, and suite is their test run. It prints
	// which tests it has found.
	install, suite string
	// code and test are the files that the task changes.
	code, test string
	// proposed is the set-up and the gates that init has to find.
	proposed string
}

var shapes = []shape{{
	name: "go",
	files: map[string]string{
		"go.mod":              "module shop\n\ngo 1.22\n",
		"greet/greet.go":      "package greet\n\nconst Word = \"hello\"\n",
		"greet/greet_test.go": "package greet\n\nimport \"testing\"\n\nfunc TestWord(t *testing.T) {\n\tif Word != \"hello\" {\n\t\tt.Fatal(Word)\n\t}\n}\n",
	},
	suite: "go test -v ./... | grep '^=== RUN'",
	code:  "greet/greet.go", test: "greet/greet_test.go",
	proposed: "|go test ./...",
}, {
	name: "pnpm",
	files: map[string]string{
		"package.json": `{"name": "shop", "private": true, "devDependencies": {"husky": "file:vendor/husky"},
			"scripts": {"prepare": "husky", "build": "pnpm -r run build", "test": "node --test"}}`,
		"pnpm-workspace.yaml":         "packages: [packages/*]\n",
		".gitignore":                  "node_modules\ndist\n",
		"packages/greet/package.json": `{"name": "greet", "main": "dist/index.js", "scripts": {"build": "mkdir -p dist && cp src/index.js dist"}}`,
		"packages/greet/src/index.js": "exports.word = 'hello'\n",
		"packages/app/package.json":   `{"name": "app", "dependencies": {"greet": "workspace:*"}}`,
		"packages/app/app.test.js":    "require('node:test')('word', () => require('node:assert').equal(require('greet').word, 'hello'))\n",
		// Like many, this hook needs the build.
		".husky/pre-commit": "node packages/greet/dist/index.js\necho the build ran\n",
		".husky/commit-msg": "grep -Eq '^(feat|chore): ' \"$1\"\necho \"checked $(head -n 1 \"$1\")\"\n",
		".github/workflows/ci.yml": `on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pnpm install --frozen-lockfile
      - run: pnpm build
      - run: pnpm test
      - run: pnpm publish -r
        env: {NPM_TOKEN: "${{ secrets.NPM_TOKEN }}"}
`,
	},
	install: `mkdir vendor; cp -R "$1/../husky" vendor; pnpm install; pnpm build`,
	suite:   "node --test --test-reporter=tap | grep -E '^# (tests|pass)'",
	code:    "packages/greet/src/index.js", test: "packages/app/app.test.js",
	proposed: "pnpm install --frozen-lockfile && pnpm build|pnpm build,pnpm test",
}, {
	name: "python",
	files: map[string]string{
		"pyproject.toml":       "[project]\nname = \"shop\"\nversion = \"1\"\n",
		"src/shop/__init__.py": "WORD = 'hello'\n",
		"tests/test_word.py":   "import unittest\nimport shop\n\n\nclass Word(unittest.TestCase):\n    def test_word(self):\n        self.assertEqual(shop.WORD, 'hello')\n",
	},
	suite: "PYTHONPATH=src python3 -B -m unittest discover -v -s tests 2>&1 | grep -E '^(test_|OK)'",
	code:  "src/shop/__init__.py", test: "tests/test_word.py",
	proposed: "python3 -m venv --without-pip .venv|PYTHONPATH=src .venv/bin/python -m unittest discover -s tests",
}}

// In each shape, the team that `crux init` writes takes a task to the base, unedited and
// with nobody there, and the user's own tools meet nothing of it.
func TestShapes(t *testing.T) {
	t.Parallel()
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			tm, command := newFirstTeam(t, claudeCode)
			checkout := shape.create(tm)
			found := checkout.shell(shape.suite)
			const listing = "find . -type f ! -path './.git/*' ! -path ./.crux/config.yaml | sort"
			files := checkout.shell(listing)

			command = append(command, "--team", "lead", "--json")
			written := unmarshal[struct {
				Setup string
				Gates []string
			}](tm.team, tm.mustSucceed(tm.start("", "env", command...)(), command))
			equal(t, written.Setup+"|"+strings.Join(written.Gates, ","), shape.proposed)

			// The worker commits nothing, so only crux can have run the hooks.
			calls := []string{
				"READ:" + shape.code, "EDIT:" + shape.code + " hello => hi",
				"READ:" + shape.test, "EDIT:" + shape.test + " hello => hi",
				"BASH:" + strings.Join(written.Gates, " && ") + " && git status --short",
				`CRUX:report_task {"status": "done", "commit_message": "feat: say hi"}`,
			}
			tm.model.Script("this is task hi.", strings.Join(calls, "\n")+"\nSAY:It says hi.")
			tm.model.Script("review task hi,", `CRUX:report_task {"status": "pass"}`+"\nSAY:It does.")
			tm.crux("up")
			tm.crux("task", "add", "Greet with hi", "--id", "hi")
			var task types.Task
			tm.awaitUnasked("the task to end", func() bool {
				task = checkout.task("hi")
				return task.Status.HasEnded() || task.NeedsPerson
			})
			if task.Status != "merged" || task.Retries != 0 {
				t.Fatalf("%s", tm.crux("task", "show", "hi"))
			}
			contains(t, tm.results("this is task hi.", len(calls))[4], "M "+shape.code)

			equal(t, checkout.git("diff", "--name-only", "main~", "main"), checkout.shell(`printf '%s\n' "$@" | sort`, shape.code, shape.test))
			equal(t, checkout.git("log", "--format=%s"), "feat: say hi\nchore: start")
			equal(t, checkout.git("status", "--porcelain", "--untracked-files=all"), "?? .crux/config.yaml")
			equal(t, checkout.shell(listing), files)
			if shape.files[".husky/pre-commit"] != "" {
				logs := tm.crux("task", "log", "hi", "--gates")
				contains(t, logs, "the build ran")
				contains(t, logs, "checked feat: say hi")
				checkout.shell("pnpm build")
			}
			equal(t, checkout.shell(shape.suite), found)
		})
	}
}

// create makes the repository, as it is for a user who has worked in it.
func (s shape) create(tm realTeam) taskTeam {
	tm.Helper()
	checkout := taskTeam{tm.team}
	pnpm, err := realagent.Tool("pnpm")
	must(tm, err)
	tools := filepath.Dir(pnpm)
	tm.env["PATH"] = tools + string(os.PathListSeparator) + tm.env["PATH"]
	tm.env["GIT_CONFIG_NOSYSTEM"] = "1"
	// An empty cache would have Go compile its standard library.
	cache, flags := goSetting(tm, "GOCACHE"), goSetting(tm, "GOFLAGS")
	tm.env["GOCACHE"], tm.env["GOFLAGS"], tm.env["CGO_ENABLED"] = cache, flags, "0"
	tm.write(filepath.Join(tm.home, ".gitconfig"), "[user]\nname = Pat\nemail = pat@example.com\n")
	tm.write(filepath.Join(tm.home, ".npmrc"), "offline=true\nupdate-notifier=false\n")
	for name, text := range s.files {
		tm.write(checkout.path(name), text)
	}
	checkout.git("init", "-b", "main")
	checkout.shell(s.install, tools)
	checkout.commit("chore: start")
	return checkout
}

func goSetting(t testing.TB, name string) string {
	t.Helper()
	value, err := exec.Command("go", "env", name).Output()
	must(t, err)
	return strings.TrimSpace(string(value))
}
