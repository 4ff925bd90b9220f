package initialize

import (
	"regexp"
	"slices"
	"strings"
)

// A CI's command is taken over only if it is known to build or to test: by its program,
// and by a word in its arguments or in the scripts that they name.
const (
	knownPrograms = `^(npm|pnpm|yarn|bun|npx|bunx|node|make|just|go|cargo|python[\d.]*|pytest|uv|poetry|pdm|pipenv|` +
		`mvn|gradle|dotnet|deno|swift|zig|sh|bash|(\./)?(scripts?|bin|tools)/[\w.-]+|\./[\w.-]+)$`
	testWords  = `\b(tests?|pytest|unittest|vitest|jest|mocha)\b|^make check\b|^(\./)?mvnw? .*\bverify\b`
	buildWords = `\b(build|build_ext|compile|generate|codegen|gen|bundle|transpile|tsc|tsup|tsdown|rollup|webpack|esbuild|babel|swc)\b`
	// unrelatedWords tell of a command that the project's tests do not build on.
	unrelatedWords = `^p?npm (ci|i)\b|\b(install|add|pack|docs?|storybook|lint|format|fmt|typecheck|noEmit|watch|serve|start|e2e|bench|benchmark)\b`
	// externalWords tell of a command that acts beyond its folder.
	externalWords = `(^|[^-\w]|\w-)(deploy|publish|release|upload|push|login|sudo|apt|apt-get|brew|docker|curl|wget|ssh|scp|kubectl)\b|--(deploy|publish|push|global)\b`
)

// ciJob is what a CI job does up to its tests.
type ciJob struct {
	// commands are all that it runs, and tests those of its tests that can run anywhere.
	commands, tests []command
	// builds come before the tests. skipped do so too, but cannot run on the user's machine.
	builds, skippedBuilds []command
	// dir is where its main test runs.
	dir folder
	// rank is 0 for a job with no tests, and highest for the everyday ones.
	rank int
}

// ciCommand is a command of a script. It is portable if it would do the same outside the CI.
type ciCommand struct {
	command
	isPortable bool
	condition  string
}

// newCIJob takes the scripts of the jobs that it builds on, and its own.
func newCIJob(root folder, earlier, own []ciScript, onChanges bool) (j ciJob) {
	all := parseScripts(root, own)
	// main is the last of its most everyday tests, which all the builds come before.
	var main int
	for i, c := range all {
		j.commands = append(j.commands, c.command)
		if !c.isTest() {
			continue
		}
		rank := c.rank(onChanges)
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
		always := c.condition == "" || c.condition == condition || strings.Contains(c.condition, "cache-hit")
		if c.isPortable && always && !c.hasExternalEffect() {
			j.builds = append(j.builds, c.command)
		} else {
			j.skippedBuilds = append(j.skippedBuilds, c.command)
		}
	}
	return j
}

// bestJob returns the job that best stands for the tests of a folder. Those that run
// in a folder above it count only where both are in one workspace.
func bestJob(jobs []ciJob, dir folder) (best ciJob) {
	root := workspaceRoot(dir)
	for _, j := range jobs {
		better := j.rank > best.rank || j.rank == best.rank && len(best.builds) == 0 && len(j.builds) > 0
		if better && (j.dir == dir || j.dir == root) {
			best = j
		}
	}
	return best
}

func (j ciJob) runs(program string) bool {
	return slices.ContainsFunc(j.commands, func(c command) bool { return slices.Contains(c.words[:min(len(c.words), 3)], program) })
}

func (c command) text() string { return strings.Join(c.words, " ") }

func (c command) hasExternalEffect() bool { return matches(externalWords, c.expandedText()) }

func (c ciCommand) isTest() bool {
	// `build:tests` builds, and `test:build` or `gradle build test` tests.
	builds := matches(`\b(build|compile|generate)[:-]\S*test`, c.text())
	return matches(knownPrograms, c.words[0]) && matches(testWords, c.text()) && !builds && !matches(unrelatedWords, c.text())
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

func (c ciCommand) rank(onChanges bool) int {
	rank := 1
	if onChanges {
		rank += 2
	}
	if matches(`(^| )(test|pytest|unittest)( |$)`, c.text()) { // and not test:browser
		rank++
	}
	return rank
}

// expandedText is the command with the package scripts, make targets and script files that
// it names, and those that they name.
func (c command) expandedText() string {
	scripts := readPackage(c.dir).Scripts
	makefile := c.dir.readFile(c.dir.firstFile("GNUmakefile", "makefile", "Makefile"))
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
