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

// commandSet is how a part of a project is made ready, built and tested.
type commandSet struct{ setup, build, test []command }

func (r *commandSet) add(other commandSet) {
	r.setup = append(r.setup, other.setup...)
	r.build = append(r.build, other.build...)
	r.test = append(r.test, other.test...)
}

// detector is one look at a repository.
type detector struct {
	jobs      []ciJob
	isTracked func(path string) bool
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
	root := project.repoRoot()
	s := detector{jobs: readJobs(root), isTracked: func(path string) bool { return worktree.Tracked(ctx, path) }}

	var all commandSet
	if root.hasFile(".gitmodules") {
		all.setup = []command{newCommand(root, ".gitmodules", "git submodule update --init --recursive")}
		all.setup[0].dir = project // it serves the whole repository from any folder
	}
	var checks Checks
	for _, part := range s.projectParts(project) {
		job := bestJob(s.jobs, part)
		all.add(s.detect(part, job))
		for _, c := range job.skippedBuilds {
			checks.addNote("the build step at %s is left out, as it depends on the CI's values or publishes; if the tests need it, add it to gates", sourceLocation(project, c.from, c.line))
		}
	}
	// Commit hooks run before the gates, and often call what the build makes.
	if root.firstFile(".husky/pre-commit", ".husky/commit-msg", ".githooks/pre-commit", ".githooks/commit-msg",
		".git/hooks/pre-commit", ".git/hooks/commit-msg", "lefthook.yml") != "" {
		all.setup = append(all.setup, all.build...)
	}
	checks.Setup = toSteps(project, all.setup)
	checks.Gates = toSteps(project, slices.Concat(all.build, all.test))
	for _, step := range slices.Concat(checks.Setup, checks.Gates) {
		if step.allow == "" {
			checks.addNote("`allow` cannot cover `%s`, so an agent has to ask before it runs that; a script of the project's can stand for it", step.Run)
		}
	}
	return checks
}

func (c *Checks) addNote(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

// projectParts returns the nearest folder, from the project's up, that says how it is tested.
// If none does, they are those just below it, such as api and web.
func (s detector) projectParts(project folder) []folder {
	tested := func(dir folder) bool { return len(s.detect(dir, bestJob(s.jobs, dir)).test) > 0 }
	for dir := range project.selfAndParents() {
		if tested(dir) || dir == project && dir.hasFile("package.json") {
			return []folder{dir}
		}
	}
	return append(slices.DeleteFunc(project.children(), func(dir folder) bool {
		return dir.firstFile("go.mod", "Cargo.toml", "package.json", "pyproject.toml", "requirements.txt") == ""
	}), project)
}

// detect goes by the manifests in a folder, and by the CI job that tests it.
func (s detector) detect(dir folder, ci ciJob) (r commandSet) {
	python, env := s.pythonCommands(dir, ci)
	for _, part := range []commandSet{goCommands(dir), s.cargoCommands(dir), s.nodeCommands(dir, ci), python} {
		r.add(part)
	}
	// A project with this target has said how it is tested. But an agent could not
	// run it in .venv unasked, and outside it would test with the user's packages.
	makefile := dir.firstFile("GNUmakefile", "makefile", "Makefile")
	if !env.usesVenv && matches(`(?m)^(?:[\w.-]+ +)*test(?: +[\w.-]+)* *::?(?:[^=:]|$)`, dir.readFile(makefile)) {
		r.test = []command{env.wrap(newCommand(dir, makefile, "make test"))}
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
			r.setup = append(r.setup, s.nodeCommands(build.dir, ciJob{}).setup...)
		} else if build.dir == dir {
			build = env.wrap(build)
		}
		r.build = append(r.build, build)
	}
	return r
}

// isLockCommitted reports whether a worktree will have a lock file. Many projects ignore
// theirs. Where even the manifest is not in git yet, both are taken to be on their way.
func (s detector) isLockCommitted(dir folder, lock, manifest string) bool {
	return dir.hasFile(lock) && (s.isTracked(dir.path(lock)) || !s.isTracked(dir.path(manifest)))
}

// toSteps leaves out repeats, as of the install that several parts of a workspace share.
func toSteps(project folder, commands []command) (steps []Step) {
	for _, c := range commands {
		step := c.toStep(project)
		if !slices.Contains(Commands(steps), step.Run) {
			steps = append(steps, step)
		}
	}
	return steps
}

// sourceLocation names a place in a file, fit for a comment of one line.
func sourceLocation(project folder, path string, line int) string {
	name := strings.Join(strings.Fields(types.Printable(project.relative(path))), " ")
	if line > 0 {
		return fmt.Sprintf("%s:%d", name, line)
	}
	return name
}
