package starter

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crux/internal/files"
)

// Checks is what a project's files suggest for `worktrees.setup` and `gates`.
type Checks struct {
	Setup string
	Gates []string
}

// toolchain is a package manager, known by a file. run prefixes a script or a program.
type toolchain struct{ file, setup, run string }

// In each list the first whose file is there counts.
var (
	nodeTools = []toolchain{
		{"pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm"},
		{".yarnrc.yml", "yarn install --immutable", "yarn"},
		{"yarn.lock", "yarn install --frozen-lockfile", "yarn"},
		{"bun.lock", "bun install --frozen-lockfile", "bun run"},
		{"bun.lockb", "bun install --frozen-lockfile", "bun run"},
		{"package-lock.json", "npm ci", "npm"},
		{"npm-shrinkwrap.json", "npm ci", "npm"},
		{"package.json", "npm install --no-package-lock", "npm"},
	}
	pythonTools = []toolchain{
		{"uv.lock", "uv sync --locked", "uv run"},
		{"poetry.lock", "poetry install", "poetry run"},
		{"pyproject.toml", "", "python3 -m"},
	}
)

// Propose reads the files in dir, and runs nothing. No text of theirs gets into a command.
func Propose(dir string) Checks {
	project := folder(dir)
	var setups, gates []string
	if project.has("go.mod") {
		gates = append(gates, "go test ./...")
	}
	if project.has("Cargo.toml") {
		gates = append(gates, "cargo test")
	}
	if project.has("package.json") {
		tool := project.first(nodeTools)
		setups, gates = append(setups, tool.setup), append(gates, project.nodeGate(tool))
	}
	if project.has("pyproject.toml") {
		tool := project.first(pythonTools)
		setups, gates = append(setups, tool.setup), append(gates, tool.run+" pytest")
	}
	// A project with this target has said how it is tested.
	makefile := cmp.Or(project.text("GNUmakefile"), project.text("makefile"), project.text("Makefile"))
	if regexp.MustCompile(`(?m)^(?:[\w.-]+ +)*test(?: +[\w.-]+)* *::?(?:[^=:]|$)`).MatchString(makefile) {
		gates = []string{"make test"}
	}
	empty := func(command string) bool { return command == "" }
	return Checks{strings.Join(slices.DeleteFunc(setups, empty), " && "), slices.DeleteFunc(gates, empty)}
}

type folder string

// has leaves out what could not be read to its end, such as a link to a device.
func (f folder) has(name string) bool {
	info, err := os.Stat(filepath.Join(string(f), name))
	return err == nil && info.Mode().IsRegular()
}

func (f folder) text(name string) string {
	data, _ := files.ReadSettings(filepath.Join(string(f), name)) // an unreadable file suggests nothing
	return strings.TrimPrefix(string(data), "\ufeff")
}

func (f folder) first(tools []toolchain) toolchain {
	return tools[max(slices.IndexFunc(tools, func(tool toolchain) bool { return f.has(tool.file) }), 0)]
}

func (f folder) nodeGate(tool toolchain) string {
	var manifest struct{ Scripts struct{ Test, Build string } }
	_ = json.Unmarshal([]byte(f.text("package.json")), &manifest) // a broken one has no scripts
	switch scripts := manifest.Scripts; {
	case scripts.Test != "" && !strings.Contains(scripts.Test, "no test specified"): // which `npm init` writes
		return tool.run + " test"
	case scripts.Build != "":
		return strings.TrimSuffix(tool.run, " run") + " run build"
	}
	return ""
}
