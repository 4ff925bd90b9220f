package initialize

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/runner/hook/permit"
)

// fileTree holds files by their paths.
type fileTree map[string]string

const (
	packageWithTest  = `{"scripts": {"test": "vitest"}}`
	packageWithBuild = `{"scripts": {"test": "vitest", "build": "tsc -b", "prep": "tsup", "lint": "eslint", "build:site": "tsc && npm run ship", "ship": "wrangler deploy"}}`
	unitTest         = "import unittest\nclass T(unittest.TestCase): pass\n"
	packages         = "packages: ['packages/*', '!packages/apart']"
	npmPackages      = `{"workspaces": ["packages/**"], "scripts": {"build": "tsc -b"}}`
	workflow         = ".github/workflows/ci.yml"
)

func writeFiles(t *testing.T, files fileTree) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// oneJob is a workflow with these steps.
func oneJob(steps ...string) string {
	return "on: [pull_request]\njobs:\n  test:\n    steps:\n      - " + strings.Join(steps, "\n      - ")
}

// The folder in is where crux init runs, and want is "SET-UP|GATE,GATE".
var projects = []struct {
	name, in, want string
	files          fileTree
}{
	{"no test target", "", "|", fileTree{"Makefile": "test := 1\ntests:\n.PHONY: test\n"}},
	{"a test target", "", "npm ci|make test", fileTree{"package.json": packageWithTest, "package-lock.json": "", "go.mod": "", "Makefile": "all:\r\ncheck test: all\r\n"}},
	{"go", "", "|go test ./...", fileTree{"go.mod": "", "requirements.txt": "mkdocs"}},
	{"go from below", "cmd", "|go -C .. test ./...", fileTree{"go.mod": "", "cmd/main.go": ""}},
	{"go.work", "", "|go test ./a/... ./b/...", fileTree{"go.work": "use (\n\t./a // one\n)\nuse ./b\n", "a/go.mod": "", "b/go.mod": ""}},
	{"go generate", "", "|go generate ./...,go test ./...", fileTree{"go.mod": "", workflow: oneJob("run: go generate ./... && go build ./...", "run: go test -race ./...")}},
	{"cargo", "", "|cargo test --workspace", fileTree{"Cargo.toml": "[workspace]", "Cargo.lock": ""}},
	{"cargo with no lock", "", "cargo fetch|cargo test", fileTree{"Cargo.toml": ""}},
	{"a crate", "a", "|cargo test", fileTree{"Cargo.toml": "[workspace]", "Cargo.lock": "", "a/Cargo.toml": ""}},
	{"submodules", "", "git submodule update --init --recursive|go test ./...", fileTree{"go.mod": "", ".gitmodules": ""}},
	{"only the CI knows", "", "|./mvnw -B verify", fileTree{workflow: oneJob("run: ./mvnw -B verify")}},
	{"parts", "", "npm --prefix web ci|go -C api test ./...,npm --prefix web test", fileTree{"api/go.mod": "", "web/package.json": packageWithTest, "web/package-lock.json": ""}},

	{"npm", "", "npm ci|npm test", fileTree{"package.json": "\ufeff" + packageWithBuild, "package-lock.json": ""}},
	{"no lock", "", "npm install --no-package-lock|", fileTree{"package.json": "{"}},
	{"no tests", "", "npm ci|", fileTree{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`, "package-lock.json": ""}},
	{"only a build", "", "npm ci|npm run build", fileTree{"package.json": `{"scripts": {"build": "tsc"}}`, "package-lock.json": ""}},
	{"a build that deploys", "", "npm ci|", fileTree{"package.json": `{"scripts": {"build": "tsc", "postbuild": "wrangler deploy"}}`, "package-lock.json": ""}},
	{"tests that watch", "", "npm ci|npm test -- --watchAll=false --watch=false", fileTree{"package.json": `{"scripts": {"test": "react-scripts test"}}`, "package-lock.json": ""}},
	{"bun", "", "bun install --frozen-lockfile|bun run test", fileTree{"package.json": packageWithTest, "bun.lock": ""}},
	{"yarn", "", "yarn install --frozen-lockfile|yarn test", fileTree{"package.json": packageWithTest, "yarn.lock": "# yarn lockfile v1"}},
	{"berry", "", "yarn install --immutable|yarn test", fileTree{"package.json": packageWithTest, "yarn.lock": "#\n__metadata:\n"}},
	{"packageManager", "", "pnpm install --no-lockfile|", fileTree{"package.json": `{"packageManager": "pnpm@10.0.0"}`, "package-lock.json": ""}},
	{"two locks", "", "npm ci|npm test", fileTree{"package.json": packageWithTest, "package-lock.json": "", "yarn.lock": "", workflow: oneJob("run: npm ci && npm test")}},
	{"a workspace with no CI", "", "npm ci|npm run build,npm run --workspaces --if-present test", fileTree{"package.json": npmPackages, "package-lock.json": "", "packages/a/package.json": packageWithTest}},
	{"in an npm workspace", "packages/a", "npm --prefix ../.. ci|npm --prefix ../.. run build,npm test", fileTree{"package.json": npmPackages, "package-lock.json": "", "packages/a/package.json": packageWithTest}},
	{"a package needs the others built", "packages/a", "npm --prefix ../.. ci|npm --prefix ../.. run --workspaces --if-present build,npm test", fileTree{
		"package.json": `{"workspaces": ["packages/*"]}`, "package-lock.json": "", "packages/a/package.json": packageWithBuild}},
	{"yarn fails where a script is missing", "", "yarn install --frozen-lockfile|yarn --cwd packages/a run build,yarn workspaces run test", fileTree{
		"package.json": `{"workspaces": {"packages": ["packages/*"]}}`, "yarn.lock": "", "packages/a/package.json": packageWithBuild, "packages/b/package.json": packageWithTest}},
	{"in a pnpm workspace", "packages/a", "pnpm -C ../.. install --frozen-lockfile|pnpm -C ../.. build,pnpm -C ../.. test", fileTree{
		"package.json": packageWithBuild, "pnpm-lock.yaml": "", "pnpm-workspace.yaml": packages, "packages/a/package.json": "{}", workflow: oneJob("run: pnpm build", "run: pnpm test")}},
	{"beside a workspace", "packages/apart", "pnpm install --frozen-lockfile --ignore-workspace|pnpm test", fileTree{
		"package.json": packageWithBuild, "pnpm-workspace.yaml": packages, "packages/apart/package.json": packageWithTest, "packages/apart/pnpm-lock.yaml": "", workflow: oneJob("run: pnpm build", "run: pnpm test")}},
	{"hooks may need the build", "", "npm ci && npm run build|npm run build,npm test", fileTree{
		"package.json": packageWithBuild, "package-lock.json": "", ".husky/pre-commit": "npm test", workflow: oneJob("run: npm run build", "run: npm test")}},
	{"a lesser test before the build", "", "npm ci|npm run build,npm test", fileTree{
		"package.json": packageWithBuild, "package-lock.json": "", workflow: oneJob("run: npm run test:types", "run: npm run build", "run: npm test")}},
	{"a script named ci", "", "npm ci|npm test", fileTree{
		"package.json": `{"scripts": {"test": "vitest", "ci": "tsc"}}`, "package-lock.json": "", workflow: oneJob("run: npm ci", "run: npm test")}},
	{"a part that the CI builds", "", "npm --prefix web ci|npm --prefix web run build,go test ./...", fileTree{
		"go.mod": "", "web/package.json": packageWithBuild, "web/package-lock.json": "", workflow: oneJob("{run: npm run build, working-directory: web}", "run: go test ./...")}},
	{"gitlab", "", "npm ci|npm run build,npm test", fileTree{"package.json": packageWithBuild, "package-lock.json": "",
		".gitlab-ci.yml": "stages: [test]\n.node: {before_script: [npm ci, npm run build]}\nunit: {extends: .node, script: npm test}\n"}},
	{"forgejo, and a job before", "", "npm ci|npm run build,npm test", fileTree{"package.json": packageWithBuild, "package-lock.json": "",
		".forgejo/workflows/a.yaml": "jobs:\n  a: {steps: [{uses: ./.forgejo/make}]}\n  b: {needs: a, steps: [{run: npm test}]}",
		".forgejo/make/action.yml":  "runs: {steps: [{uses: ./.forgejo/make}, {run: npm run build}]}"}},

	{"python with no tests", "", "|", fileTree{"pyproject.toml": ""}},
	{"unittest", "", "python3 -m venv --without-pip .venv|PYTHONPATH=src .venv/bin/python -m unittest discover -s tests", fileTree{"pyproject.toml": "", "src/a.py": "", "tests/test_a.py": unitTest}},
	{"src under make", "", "python3 -m venv --without-pip .venv|PYTHONPATH=src .venv/bin/python -m unittest discover -s tests", fileTree{
		"src/a.py": "", "tests/test_a.py": unitTest, "Makefile": "test:\n\tpython3 -m unittest"}},
	{"the CI's unittest", "", "python3 -m venv --without-pip .venv|.venv/bin/python -m unittest discover checks", fileTree{
		"pyproject.toml": "", "checks/test_a.py": unitTest, workflow: oneJob("run: python -m coverage run -m unittest", "run: python -m unittest discover checks")}},
	{"python in a part", "", "(cd api && python3 -m venv --without-pip .venv)|cd api && .venv/bin/python -m unittest", fileTree{"api/pyproject.toml": "", "api/test_a.py": unitTest}},
	{"no manifest", "", "python3 -m venv --without-pip .venv|.venv/bin/python -m unittest", fileTree{"tests/__init__.py": "", "tests/test_a.py": unitTest}},
	{"the machine's pytest", "", "python3 -m venv --system-site-packages .venv && .venv/bin/python -m pip install pytest|.venv/bin/python -m pytest", fileTree{"test_a.py": ""}},
	{"requirements", "", "python3 -m venv .venv && .venv/bin/python -m pip install -r requirements-dev.txt -r requirements.txt|.venv/bin/python -m pytest", fileTree{
		"requirements.txt": "flask", "requirements-dev.txt": "pytest", "requirements-docs.txt": "", "tests/test_a.py": "", "Makefile": "test:\n\tpytest"}},
	{"an extra", "", "python3 -m venv .venv && .venv/bin/python -m pip install -e '.[dev]'|.venv/bin/python -m pytest", fileTree{
		"pyproject.toml": "[project.optional-dependencies]\ndev = ['pytest']", "tests/test_a.py": unitTest}},
	{"uv", "", "uv sync --locked --group tests|uv run pytest", fileTree{"pyproject.toml": "[dependency-groups]\ntests = ['pytest']", "uv.lock": "", "tests/test_a.py": ""}},
	{"in a uv workspace", "a", "uv --directory .. sync --locked --all-packages|uv run pytest", fileTree{"pyproject.toml": "[tool.uv.workspace]", "uv.lock": "", "a/pyproject.toml": "", "a/test_a.py": ""}},
	{"poetry", "", "poetry install --with dev|poetry run make test", fileTree{
		"pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = '*'", "poetry.lock": "", "tests/test_a.py": "", "Makefile": "test:\n\tpytest"}},
}

func TestChecksFollowTheProjectsFiles(t *testing.T) {
	for _, project := range projects {
		t.Run(project.name, func(t *testing.T) {
			t.Parallel()
			root := writeFiles(t, project.files)
			must(t, os.Mkdir(filepath.Join(root, ".git"), 0o700))
			dir := filepath.Join(root, project.in)
			checks := DetectChecks(t.Context(), dir)
			got := checks.SetupLine() + "|" + strings.Join(Commands(checks.Gates), ",")
			if got != project.want {
				t.Fatalf("got  %s\nwant %s", got, project.want)
			}
			worker := writeAndLoad(t, dir, checks)
			for _, step := range slices.Concat(checks.Setup, checks.Gates) {
				if !worker.Allows(step.Run, "") {
					t.Errorf("%q do not cover %s", worker.Commands, step.Run)
				}
				file, _, _ := strings.Cut(step.From, ":")
				if !folder(dir).hasFile(file) {
					t.Errorf("%s is said to be from %s", step.Run, step.From)
				}
			}
		})
	}
}

// writeAndLoad checks that the team file gives the commands back, and returns a worker's rules.
func writeAndLoad(t *testing.T, dir string, checks Checks) permit.Rules {
	t.Helper()
	preset, err := FindPreset("lead")
	must(t, err)
	team := preset.Team([]string{"a"})
	team.Checks = checks
	team.EnableWorktrees()
	path, err := team.Write(dir, false)
	must(t, err)
	cfg, err := config.Load(path, []string{"a"})
	must(t, err)
	var gates []string
	for _, gate := range cfg.Work.Gates {
		gates = append(gates, gate.Run)
	}
	if cfg.Work.Setup != checks.SetupLine() || !slices.Equal(gates, Commands(checks.Gates)) {
		t.Errorf("%+v is read back as %+v", checks, cfg.Work)
	}
	return permit.Rules{Dir: dir, Commands: cfg.Agents[1].Allow}
}

func TestOnlyBuildStepsAreTakenFromTheCI(t *testing.T) {
	const leftOut = "a note"
	for step, want := range map[string]string{
		"run: npm run prep": "npm run prep",
		"run: \"echo a\\nnpm ci && npm run build | tee log\"":     "npm run build",
		"{run: npm run build, env: {NODE_ENV: test}}":             "NODE_ENV=test npm run build",
		`run: "npm run build -- 'a #b: c, d' \"it's\""`:           `npm run build -- 'a #b: c, d' 'it'\''s'`,
		"run: (cd web && ./build.sh)":                             "cd web && ./build.sh",
		"run: npm run lint":                                       "",
		"run: npm run docs:build":                                 "",
		"run: sudo apt-get install build-essential":               "",
		"run: npm install -g esbuild":                             "",
		"run: docker build .":                                     "",
		"run: npm publish":                                        "",
		"run: npm run build:site":                                 leftOut,
		"run: make build":                                         leftOut,
		"run: ./build.sh":                                         leftOut,
		"run: npm run build -- ${{ matrix.a }}":                   leftOut,
		"run: npm run build -- $(cat a)":                          leftOut,
		"run: cd .. && npm run build":                             leftOut,
		"{run: npm run build, env: {A: '${{ secrets.A }}'}}":      leftOut,
		"{run: npm run build, if: runner.os == 'Windows'}":        leftOut,
		"{run: npm run build, working-directory: '${{ env.a }}'}": leftOut,
	} {
		dir := writeFiles(t, fileTree{
			"package.json": packageWithBuild, "Makefile": "build: a\n\ttsc\na:\n\tdocker push a\n", "build.sh": "sudo make",
			workflow: oneJob(step, "run: npm test", "run: npm run build -- --after"),
		})
		checks := DetectChecks(t.Context(), dir)
		writeAndLoad(t, dir, checks)
		got := strings.TrimSuffix(strings.TrimSuffix(strings.Join(Commands(checks.Gates), ","), "npm test"), ",")
		if strings.Contains(strings.Join(checks.Notes, ""), workflow+":5 is left out") {
			got += leftOut
		}
		if got != want {
			t.Errorf("%s gives %q; want %q", step, got, want)
		}
	}
}

func TestAnIgnoredLockFileIsNotCountedOn(t *testing.T) {
	dir := writeFiles(t, fileTree{"package.json": packageWithTest, "package-lock.json": "{}", ".gitignore": "package-lock.json"})
	for _, stage := range []struct{ ciScript, want string }{
		{"git init -q && git add .", "npm install --no-package-lock"},
		{"git add -f package-lock.json", "npm ci"},
	} {
		cmd := exec.Command("sh", "-c", stage.ciScript)
		cmd.Dir = dir
		must(t, cmd.Run())
		got := DetectChecks(t.Context(), dir).SetupLine()
		if got != stage.want {
			t.Errorf("after %s the set-up is %s", stage.ciScript, got)
		}
	}
}

func TestAGateThatAllowCannotCoverIsNamed(t *testing.T) {
	dir := writeFiles(t, fileTree{"test_a.py": unitTest, workflow: oneJob("run: make generate", "run: python -m unittest")})
	checks := DetectChecks(t.Context(), dir)
	const want = ". .venv/bin/activate && make generate"
	if checks.Gates[0].Run != want || len(checks.Notes) != 1 || !strings.Contains(checks.Notes[0], want) {
		t.Errorf("got %+v", checks)
	}
}
