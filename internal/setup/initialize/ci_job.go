package initialize

import (
	"regexp"
	"slices"
	"strings"
)

// A command from the CI is used only if it is known to build or to test. Its program must be
// known, and a typical word must be in its arguments or in the scripts that they name.
const (
	knownPrograms = `^(npm|pnpm|yarn|bun|npx|bunx|node|make|just|go|cargo|python[\d.]*|pytest|uv|poetry|pdm|pipenv|` +
		`mvn|gradle|dotnet|deno|swift|zig|sh|bash|(\./)?(scripts?|bin|tools)/[\w.-]+|\./[\w.-]+)$`
	testWords  = `\b(tests?|pytest|unittest|vitest|jest|mocha)\b|^make check\b|^(\./)?mvnw? .*\bverify\b`
	buildWords = `\b(build|build_ext|compile|generate|codegen|gen|bundle|transpile|tsc|tsup|tsdown|rollup|webpack|esbuild|babel|swc)\b`
	// unrelatedWords mark a command that the project's tests do not depend on.
	unrelatedWords = `^p?npm (ci|i)\b|\b(install|add|pack|docs?|storybook|` +
		`lint|format|fmt|typecheck|noEmit|watch|serve|start|e2e|bench|benchmark)\b`
		// externalWords mark a command that has effects outside its folder.
	externalWords = `(^|[^-\w]|\w-)(deploy|publish|release|upload|push|login|sudo|apt|apt-get|brew|docker|curl|wget|ssh|scp|kubectl)\b|` +
		`--(deploy|publish|push|global)\b`
)

// ciJob has the commands of a CI job that matter for its tests.
type ciJob struct {
	// commands are all that the job runs. tests are those of its tests that also run outside the CI.
	commands, tests []command
	// builds are the build commands before the tests. skippedBuilds are those that cannot
	// run on the user's machine.
	builds, skippedBuilds []command
	// dir is where its main test runs.
	dir folder
	// rank is the rank of its main test, or 0 for a job with no tests.
	rank int
}

// ciCommand is a command of a CI script. It is portable if it would do the same outside the CI.
type ciCommand struct {
	command
	isPortable bool
	condition  string
}

// newCIJob takes the scripts of the jobs that this one depends on, and its own.
// runsOnPullRequests makes its tests rank higher.
func newCIJob(root folder, earlier, own []ciScript, runsOnPullRequests bool) (j ciJob) {
	all := parseScripts(root, own)
	// main is the index of the last test with the highest rank. Builds count only before it.
	var main int
	for i, c := range all {
		j.commands = append(j.commands, c.command)
		if !c.isTest() {
			continue
		}
		rank := c.rank(runsOnPullRequests)
		if rank > j.rank || rank == j.rank && c.dir == j.dir {
			j.dir = c.dir
			j.rank = rank
			main = i
		}
	}
	if j.rank == 0 {
		return j
	}
	condition := all[main].condition
	for _, c := range all {
		if c.isTest() && c.isPortable && c.condition == condition && !c.hasExternalEffect() {
			j.tests = append(j.tests, c.command)
		}
	}
	for _, c := range append(parseScripts(root, earlier), all[:main]...) {
		if !c.isBuild() {
			continue
		}
		alwaysRuns := c.condition == "" || c.condition == condition || strings.Contains(c.condition, "cache-hit")
		if c.isPortable && alwaysRuns && !c.hasExternalEffect() {
			j.builds = append(j.builds, c.command)
		} else {
			j.skippedBuilds = append(j.skippedBuilds, c.command)
		}
	}
	return j
}

// bestJob returns the job that best represents a folder's tests. A job that runs in a folder
// above it counts only if that is the root of the folder's workspace.
func bestJob(jobs []ciJob, dir folder) (best ciJob) {
	root := workspaceRoot(dir)
	for _, j := range jobs {
		isBetter := j.rank > best.rank || j.rank == best.rank && len(best.builds) == 0 && len(j.builds) > 0
		if isBetter && (j.dir == dir || j.dir == root) {
			best = j
		}
	}
	return best
}

// runs reports whether program is among the first three words of a command, as pytest is in `python -m pytest`.
func (j ciJob) runs(program string) bool {
	return slices.ContainsFunc(j.commands, func(c command) bool {
		return slices.Contains(c.words[:min(len(c.words), 3)], program)
	})
}

func (c command) text() string { return strings.Join(c.words, " ") }

func (c command) hasExternalEffect() bool { return matches(externalWords, c.expandedText()) }

func (c ciCommand) isTest() bool {
	// `build:tests` is a build, but `test:build` and `gradle build test` are tests.
	buildsTests := matches(`\b(build|compile|generate)[:-]\S*test`, c.text())
	return matches(knownPrograms, c.words[0]) && matches(testWords, c.text()) && !buildsTests && !matches(unrelatedWords, c.text())
}

func (c ciCommand) isBuild() bool {
	switch {
	case !matches(knownPrograms, c.words[0]), c.isTest(), matches(unrelatedWords, c.text()), c.words[0] == "cargo":
		return false
	case c.words[0] == "go": // `go test` compiles what it needs
		return slices.Contains(c.words, "generate") || slices.Contains(c.words, "build") && slices.Contains(c.words, "-o")
	case matches(buildWords, c.text()):
		return true
	}
	return matches(buildWords, c.expandedText()) && !matches(unrelatedWords, c.expandedText())
}

// rank scores a test command. It is highest for the plain tests that run on every pull request.
func (c ciCommand) rank(runsOnPullRequests bool) int {
	rank := 1
	if runsOnPullRequests {
		rank += 2
	}
	if matches(`(^| )(test|pytest|unittest)( |$)`, c.text()) { // and not test:browser
		rank++
	}
	return rank
}

// expandedText returns the command together with the text of the package scripts, make
// targets and script files that it names, directly or through each other.
func (c command) expandedText() string {
	scripts := readPackage(c.dir).Scripts
	makefile := c.dir.readFile(c.dir.makefile())
	text := c.text()
	seen := map[string]bool{}
	for queue := slices.Clone(c.words); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if seen[name] {
			continue
		}
		seen[name] = true
		body := scripts["pre"+name] + " " + scripts[name] + " " + scripts["post"+name]
		if c.words[0] == "make" {
			rule := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + ` *:.*(\n\t.*)*`)
			body = rule.FindString(makefile)
		}
		queue = append(queue, strings.Fields(body)...)
		if strings.HasSuffix(name, ".sh") {
			body += regexp.MustCompile(`(?m)^\s*#.*`).ReplaceAllString(c.dir.readFile(name), "")
		}
		text += " " + body
	}
	return text
}
