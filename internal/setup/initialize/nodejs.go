package initialize

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// nodePrograms need the project's node_modules.
var nodePrograms = []string{"npm", "pnpm", "yarn", "bun", "npx", "bunx", "node"}

// packageManager has the commands of a package manager for Node.js.
type packageManager struct {
	name string
	// locks are the names of its lock files.
	locks []string
	// frozenInstall installs what the lock file says. locklessInstall installs without writing one.
	frozenInstall, locklessInstall string
	// runInWorkspaces runs a script in each package of a workspace that has it.
	runInWorkspaces string
}

// yarnClassicRun, unlike the others, fails at a package that lacks the script.
const yarnClassicRun = "yarn workspaces run"

var (
	npm = packageManager{"npm", []string{"package-lock.json", "npm-shrinkwrap.json"},
		"npm ci", "npm install --no-package-lock", "npm run --workspaces --if-present"}
	yarnBerry = packageManager{"yarn", []string{"yarn.lock"},
		"yarn install --immutable", "yarn install --no-immutable", "yarn workspaces foreach --all --topological-dev run"}
	packageManagers = []packageManager{
		{"pnpm", []string{"pnpm-lock.yaml"},
			"pnpm install --frozen-lockfile", "pnpm install --no-lockfile", "pnpm -r run"},
		{"yarn", []string{"yarn.lock"},
			"yarn install --frozen-lockfile", "yarn install --no-lockfile", yarnClassicRun},
		{"bun", []string{"bun.lock", "bun.lockb"},
			"bun install --frozen-lockfile", "bun install --no-save", "bun run --workspaces --if-present"},
		npm,
	}
)

// packageJSON has the fields of a package.json that matter here.
type packageJSON struct {
	Scripts        map[string]string
	PackageManager string
	Workspaces     json.RawMessage
}

func readPackage(dir folder) (manifest packageJSON) {
	_ = json.Unmarshal([]byte(dir.readFile("package.json")), &manifest) // a broken one has no scripts
	// `npm init` writes this placeholder.
	if strings.Contains(manifest.Scripts["test"], "no test specified") {
		delete(manifest.Scripts, "test")
	}
	return manifest
}

func (d detector) nodeCommands(dir folder, ci ciJob) (r commandSet) {
	if dir.firstFile("package.json", "pnpm-workspace.yaml") == "" {
		return r
	}
	root := workspaceRoot(dir)
	manager, install := d.nodeInstall(root, ci)
	r.setup = []command{install}

	r.test = manager.scriptCommands(root, "test")
	testScript := readPackage(dir).Scripts["test"]
	if testScript != "" {
		r.test = []command{manager.scriptCommand(dir, "test")}
	}
	inCI := slices.DeleteFunc(slices.Clone(ci.tests), func(c command) bool {
		return c.dir != dir && c.dir != root || !slices.Contains(nodePrograms, c.words[0])
	})
	isWatchMode := matches(`--watch(All)?( |$)|react-scripts test`, testScript)
	hasTestScript := testScript != "" || readPackage(root).Scripts["test"] != ""
	switch {
	case len(inCI) > 0 && (isWatchMode || !hasTestScript):
		r.test = inCI
	case isWatchMode:
		r.test[0].options = manager.scriptArguments("--watchAll=false", "--watch=false")
	}
	// With no CI to go by, assume that the tests need a build if they are in a workspace, or
	// if they name its output.
	mayNeedBuild := ci.rank == 0 && (len(workspacePatterns(root)) > 0 || matches(`\b(dist|build)/`, testScript))
	if len(r.test) == 0 || mayNeedBuild {
		r.build = slices.DeleteFunc(manager.scriptCommands(root, "build"), command.hasExternalEffect)
	}
	return r
}

// nodeInstall picks the package manager and its install command. It goes by the field
// packageManager, then by the lock file, then by what the CI runs.
func (d detector) nodeInstall(root folder, ci ciJob) (packageManager, command) {
	named, version, _ := strings.Cut(readPackage(root).PackageManager, "@")
	isCommitted := func(lock string) bool { return d.isLockCommitted(root, lock, "package.json") }
	manager := npm
	for _, fits := range []func(packageManager) bool{
		func(m packageManager) bool { return m.name == named },
		func(m packageManager) bool { return slices.ContainsFunc(m.locks, isCommitted) && ci.runs(m.name) },
		func(m packageManager) bool { return slices.ContainsFunc(m.locks, isCommitted) },
		func(m packageManager) bool {
			return root.firstFile(m.locks...) != "" || root.hasFile(m.name+"-workspace.yaml")
		},
		func(m packageManager) bool { return ci.runs(m.name) },
	} {
		i := slices.IndexFunc(packageManagers, fits)
		if i >= 0 {
			manager = packageManagers[i]
			break
		}
	}
	hasBerryFiles := root.hasFile(".yarnrc.yml") || strings.Contains(root.readFile("yarn.lock"), "\n__metadata:")
	if manager.name == "yarn" && (hasBerryFiles || named == "yarn" && !strings.HasPrefix(version, "1.")) {
		manager = yarnBerry
	}
	install := newCommand(root, "package.json", manager.locklessInstall)
	lock := slices.IndexFunc(manager.locks, isCommitted)
	if lock >= 0 {
		install = newCommand(root, manager.locks[lock], manager.frozenInstall)
	}
	// pnpm would install the workspace above, even for a package that is not in it.
	for above := range root.selfAndParents() {
		if manager.name == "pnpm" && above.hasFile("pnpm-workspace.yaml") {
			if above != root {
				install.words = append(install.words, "--ignore-workspace")
			}
			break
		}
	}
	return manager, install
}

// scriptCommands returns the commands that run the root's script of that name, or else the
// scripts of its workspace's packages.
func (m packageManager) scriptCommands(root folder, name string) (each []command) {
	if readPackage(root).Scripts[name] != "" {
		return []command{m.scriptCommand(root, name)}
	}
	all := workspacePackages(root, root, 3)
	for _, member := range all {
		if readPackage(member).Scripts[name] != "" {
			each = append(each, m.scriptCommand(member, name))
		}
	}
	if len(each) == 0 || m.runInWorkspaces == yarnClassicRun && len(each) < len(all) {
		return each
	}
	return []command{{dir: root, words: append(strings.Fields(m.runInWorkspaces), name), from: each[0].from}}
}

func (m packageManager) scriptCommand(dir folder, name string) command {
	if name == "test" && m.name != "bun" { // `bun test` starts bun's own test runner, not the script
		return newCommand(dir, "package.json", m.name+" test")
	}
	return newCommand(dir, "package.json", m.name+" run "+name)
}

// scriptArguments returns the arguments that pass words on to a script.
func (m packageManager) scriptArguments(words ...string) []string {
	if m.name == "npm" {
		return append([]string{"--"}, words...)
	}
	return words
}

// workspaceRoot returns the root of the workspace that a package is in, or else its own folder.
func workspaceRoot(dir folder) folder {
	for above := range dir.selfAndParents() {
		if matchesWorkspace(workspacePatterns(above), above.relative(string(dir))) {
			return above
		}
	}
	return dir
}

func workspacePatterns(dir folder) []string {
	var pnpm, yarn struct{ Packages []string }
	var list []string
	// A project uses one of these forms, so the others fail to decode.
	_ = yaml.Unmarshal([]byte(dir.readFile("pnpm-workspace.yaml")), &pnpm)
	workspaces := readPackage(dir).Workspaces
	_ = json.Unmarshal(workspaces, &yarn)
	_ = json.Unmarshal(workspaces, &list)
	return slices.Concat(pnpm.Packages, yarn.Packages, list)
}

func matchesWorkspace(patterns []string, path string) (isMember bool) {
	wildcards := strings.NewReplacer(
		`/\*\*`, `(/.+)?`, `\*\*/`, `(.+/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\{`, `(`, `\}`, `)`, `,`, `|`)
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		pattern = cmp.Or(strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/"), ".")
		// A broken pattern matches nothing.
		matched, _ := regexp.MatchString("^(?:"+wildcards.Replace(regexp.QuoteMeta(pattern))+")$", path)
		if matched && negated {
			return false
		}
		isMember = isMember || matched
	}
	return isMember
}

// workspacePackages returns the packages of the workspace at root that are at most depth levels below dir.
func workspacePackages(root, dir folder, depth int) (found []folder) {
	patterns := workspacePatterns(root)
	if len(patterns) == 0 || depth == 0 {
		return nil
	}
	for _, child := range dir.children() {
		if child.hasFile("package.json") && matchesWorkspace(patterns, root.relative(string(child))) {
			found = append(found, child)
		} else {
			found = append(found, workspacePackages(root, child, depth-1)...)
		}
	}
	return found
}
