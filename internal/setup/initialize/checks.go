package initialize

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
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
	// allow is the entry that an agent needs in `allow` to run it; "" if no entry can cover it.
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

// Commands returns the command of each step. The result is never nil.
func Commands(steps []Step) []string {
	commands := []string{}
	for _, step := range steps {
		commands = append(commands, step.Run)
	}
	return commands
}

// commandSet has the commands that set up, build and test a part of a project.
type commandSet struct{ setup, build, test []command }

func (r *commandSet) add(other commandSet) {
	r.setup = append(r.setup, other.setup...)
	r.build = append(r.build, other.build...)
	r.test = append(r.test, other.test...)
}

// detector finds the commands of a repository's parts.
type detector struct {
	jobs      []ciJob
	isTracked func(path string) bool
}

// DetectChecks detects the set-up command and the gates from the files of the project in dir
// and of the repository around it. It runs none of the project's code.
func DetectChecks(ctx context.Context, dir string) Checks {
	dir, _ = filepath.Abs(dir) // without a working folder, there is nothing to read
	project := folder(fileutil.Resolve(dir))
	root := project.repoRoot()
	d := detector{jobs: readJobs(root), isTracked: func(path string) bool { return worktree.IsTracked(ctx, path) }}

	var all commandSet
	if root.hasFile(".gitmodules") {
		all.setup = []command{newCommand(root, ".gitmodules", "git submodule update --init --recursive")}
		all.setup[0].dir = project // it serves the whole repository from any folder
	}
	var checks Checks
	for _, part := range d.projectParts(project) {
		job := bestJob(d.jobs, part)
		all.add(d.detect(part, job))
		for _, c := range job.skippedBuilds {
			checks.addNote("the build step at %s is left out, as it only works in CI or publishes something; "+
				"if the tests need it, add it to gates", sourceLocation(project, c.from, c.line))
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
			checks.addNote("`allow` cannot cover `%s`, so an agent has to ask before it runs that; "+
				"to avoid that, put the command in a script and allow the script", step.Run)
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

// projectParts returns the nearest folder, from the project's upward, that has a test
// command. If there is none, it returns the project's subfolders that have a manifest,
// such as api and web, and the project itself.
func (d detector) projectParts(project folder) []folder {
	for dir := range project.selfAndParents() {
		hasTests := len(d.detect(dir, bestJob(d.jobs, dir)).test) > 0
		if hasTests || dir == project && dir.hasFile("package.json") {
			return []folder{dir}
		}
	}
	return append(slices.DeleteFunc(project.children(), func(dir folder) bool {
		return dir.firstFile("go.mod", "Cargo.toml", "package.json", "pyproject.toml", "requirements.txt") == ""
	}), project)
}

// detect finds a folder's commands from its manifests, and from the CI job that tests it.
func (d detector) detect(dir folder, ci ciJob) (r commandSet) {
	python, env := d.pythonCommands(dir, ci)
	for _, part := range []commandSet{goCommands(dir), d.cargoCommands(dir), d.nodeCommands(dir, ci), python} {
		r.add(part)
	}
	// Prefer `make test`, except in a project that uses .venv. An agent could not activate
	// that without asking, and without it the tests would use the user's packages.
	makefile := dir.makefile()
	hasTestTarget := matches(`(?m)^(?:[\w.-]+ +)*test(?: +[\w.-]+)* *::?(?:[^=:]|$)`, dir.readFile(makefile))
	if hasTestTarget && !env.usesVenv {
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
			r.setup = append(r.setup, d.nodeCommands(build.dir, ciJob{}).setup...)
		} else if build.dir == dir {
			build = env.wrap(build)
		}
		r.build = append(r.build, build)
	}
	return r
}

// isLockCommitted reports whether a worktree will have a lock file, since many projects
// ignore theirs. If even the manifest is not in git yet, both are expected to be added.
func (d detector) isLockCommitted(dir folder, lock, manifest string) bool {
	return dir.hasFile(lock) && (d.isTracked(dir.path(lock)) || !d.isTracked(dir.path(manifest)))
}

// toSteps leaves out repeats, such as the install command that several parts of a workspace share.
func toSteps(project folder, commands []command) (steps []Step) {
	for _, c := range commands {
		step := c.toStep(project)
		if !slices.Contains(Commands(steps), step.Run) {
			steps = append(steps, step)
		}
	}
	return steps
}

// sourceLocation returns FILE or FILE:LINE, in a form that is safe in a one-line comment.
func sourceLocation(project folder, path string, line int) string {
	name := strings.Join(strings.Fields(types.StripControls(project.relative(path))), " ")
	if line > 0 {
		return fmt.Sprintf("%s:%d", name, line)
	}
	return name
}
