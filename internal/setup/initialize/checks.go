package initialize

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Checks is what a project's files suggest for `worktrees.setup` and `gates`.
type Checks struct {
	Setup, Gates []Step
	// Notes say what the user may have to add.
	Notes []string
}

// Step is a shell command, and the file that suggested it.
type Step struct {
	Run  string `json:"run"`
	From string `json:"from"`
	// allow is what an agent needs in `allow` to run it; "" if nothing there covers it.
	allow string
}

// SetupLine returns the set-up as one shell command.
func (c Checks) SetupLine() string {
	commands := Commands(c.Setup)
	for i, command := range commands {
		if strings.HasPrefix(command, "cd ") {
			commands[i] = "(" + command + ")"
		}
	}
	return strings.Join(commands, " && ")
}

// Commands returns what some steps run. It is never nil.
func Commands(steps []Step) []string {
	commands := []string{}
	for _, step := range steps {
		commands = append(commands, step.Run)
	}
	return commands
}

// recipe is how a part of a project is made ready, built and tested.
type recipe struct{ setup, build, test []command }

func (r *recipe) add(other recipe) {
	r.setup = append(r.setup, other.setup...)
	r.build = append(r.build, other.build...)
	r.test = append(r.test, other.test...)
}

// survey is one look at a repository.
type survey struct {
	jobs    []job
	tracked func(path string) bool
}

// Propose reads the files of the project in dir and of the repository around it, and
// runs none of them.
func Propose(ctx context.Context, dir string) Checks {
	dir, _ = filepath.Abs(dir) // without a working folder, there is nothing to read
	resolved, err := filepath.EvalSymlinks(dir)
	if err == nil {
		dir = resolved
	}
	project := folder(dir)
	top := project.top()
	s := survey{jobs: readJobs(top), tracked: func(path string) bool { return worktree.Tracked(ctx, path) }}

	var all recipe
	if top.has(".gitmodules") {
		all.setup = []command{suggest(top, ".gitmodules", "git submodule update --init --recursive")}
		all.setup[0].dir = project // it serves the whole repository from any folder
	}
	var checks Checks
	for _, part := range s.parts(project) {
		job := pickJob(s.jobs, part)
		all.add(s.recipe(part, job))
		for _, c := range job.skipped {
			checks.note("the build step at %s is left out, as it depends on the CI's values or publishes; if the tests need it, add it to gates", source(project, c.from, c.line))
		}
	}
	// Commit hooks run before the gates, and often call what the build makes.
	if top.first(".husky/pre-commit", ".husky/commit-msg", ".githooks/pre-commit", ".githooks/commit-msg",
		".git/hooks/pre-commit", ".git/hooks/commit-msg", "lefthook.yml") != "" {
		all.setup = append(all.setup, all.build...)
	}
	checks.Setup = steps(project, all.setup)
	checks.Gates = steps(project, slices.Concat(all.build, all.test))
	for _, step := range slices.Concat(checks.Setup, checks.Gates) {
		if step.allow == "" {
			checks.note("`allow` cannot cover `%s`, so an agent has to ask before it runs that; a script of the project's can stand for it", step.Run)
		}
	}
	return checks
}

func (c *Checks) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

// parts returns the nearest folder, from the project's up, that says how it is tested.
// If none does, they are those just below it, such as api and web.
func (s survey) parts(project folder) []folder {
	tested := func(dir folder) bool { return len(s.recipe(dir, pickJob(s.jobs, dir)).test) > 0 }
	for dir := range project.upward() {
		if tested(dir) || dir == project && dir.has("package.json") {
			return []folder{dir}
		}
	}
	return append(slices.DeleteFunc(project.children(), func(dir folder) bool {
		return dir.first("go.mod", "Cargo.toml", "package.json", "pyproject.toml", "requirements.txt") == ""
	}), project)
}

// recipe goes by the manifests in a folder, and by the CI job that tests it.
func (s survey) recipe(dir folder, ci job) (r recipe) {
	python, env := s.python(dir, ci)
	for _, part := range []recipe{goRecipe(dir), s.cargo(dir), s.node(dir, ci), python} {
		r.add(part)
	}
	// A project with this target has said how it is tested. But an agent could not
	// run it in .venv unasked, and outside it would test with the user's packages.
	makefile := dir.first("GNUmakefile", "makefile", "Makefile")
	if !env.venv && matches(`(?m)^(?:[\w.-]+ +)*test(?: +[\w.-]+)* *::?(?:[^=:]|$)`, dir.text(makefile)) {
		r.test = []command{env.wrap(suggest(dir, makefile, "make test"))}
	}
	if len(r.test) == 0 {
		r.test = slices.DeleteFunc(slices.Clone(ci.tests), func(c command) bool { return c.dir != dir || isPython(c) })
	}
	if len(r.test) == 0 {
		return r
	}
	if len(ci.builds) > 0 {
		r.build = nil
	}
	for _, build := range ci.builds {
		if slices.Contains(nodePrograms, build.words[0]) {
			r.setup = append(r.setup, s.node(build.dir, job{}).setup...)
		} else if build.dir == dir {
			build = env.wrap(build)
		}
		r.build = append(r.build, build)
	}
	return r
}

func goRecipe(dir folder) recipe {
	file := dir.first("go.work", "go.mod")
	if file == "" {
		return recipe{}
	}
	test := suggest(dir, file, "go test")
	if file == "go.work" { // ./... stops at each module's edge
		test.options = workModules(dir)
	}
	if len(test.options) == 0 {
		test.options = []string{"./..."}
	}
	return recipe{test: []command{test}}
}

// workModules returns a pattern for each module below a go.work that it uses.
func workModules(dir folder) (patterns []string) {
	for line := range strings.Lines(dir.text("go.work")) {
		line, _, _ = strings.Cut(line, "//")
		path := strings.Trim(strings.TrimPrefix(strings.TrimSpace(line), "use"), " \t\"")
		if filepath.IsLocal(path) && dir.sub(path).has("go.mod") {
			patterns = append(patterns, "./"+filepath.Join(path, "..."))
		}
	}
	return patterns
}

func (s survey) cargo(dir folder) (r recipe) {
	if !dir.has("Cargo.toml") {
		return r
	}
	root := dir
	for above := range dir.upward() {
		if matches(`(?m)^\[workspace[\].]`, above.text("Cargo.toml")) {
			root = above
			break
		}
	}
	test := suggest(dir, "Cargo.toml", "cargo test")
	if strings.Contains(dir.text("Cargo.toml"), "[workspace]") {
		test.options = []string{"--workspace"}
	}
	// Cargo always writes a lock file, and what the set-up has written is not committed.
	if !s.committed(root, "Cargo.lock", "Cargo.toml") {
		r.setup = []command{suggest(dir, "Cargo.toml", "cargo fetch")}
	}
	r.test = []command{test}
	return r
}

// committed reports whether a worktree will have a lock file. Many projects ignore
// theirs. Where even the manifest is not in git yet, both are taken to be on their way.
func (s survey) committed(dir folder, lock, manifest string) bool {
	return dir.has(lock) && (s.tracked(dir.path(lock)) || !s.tracked(dir.path(manifest)))
}

// steps leaves out repeats, as of the install that several parts of a workspace share.
func steps(project folder, commands []command) (steps []Step) {
	for _, c := range commands {
		step := c.step(project)
		if !slices.Contains(Commands(steps), step.Run) {
			steps = append(steps, step)
		}
	}
	return steps
}

// source names a place in a file, fit for a comment of one line.
func source(project folder, path string, line int) string {
	name := strings.Join(strings.Fields(types.Printable(project.relative(path))), " ")
	if line > 0 {
		return fmt.Sprintf("%s:%d", name, line)
	}
	return name
}
