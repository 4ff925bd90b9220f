package initialize

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const venvPython = ".venv/bin/python"

// pyproject has the fields of a pyproject.toml that matter here.
type pyproject struct {
	Project struct {
		Dependencies, Dynamic []string
		Extras                map[string]any `toml:"optional-dependencies"`
	}
	Groups map[string]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry *struct{ Group map[string]any }
		UV     struct{ Workspace any }
	}
}

// pythonEnv runs commands in a project's own environment: through a manager such as
// uv, or else in .venv. Its zero value is that of a project with no Python.
type pythonEnv struct {
	manager  string
	usesVenv bool
	// variables let Python find the project's code.
	variables []string
}

func isPython(c command) bool {
	return matches(`^(python[\d.]*|pytest|uv|poetry|pdm|pipenv)$`, c.words[0])
}

func (e pythonEnv) wrap(c command) command {
	if len(c.env) == 0 {
		c.env = e.variables
	}
	switch {
	case e.manager != "" && c.words[0] != e.manager:
		c.words = append([]string{e.manager, "run"}, c.words...)
	case e.usesVenv && strings.HasPrefix(c.words[0], "python"):
		c.words = append([]string{venvPython}, c.words[1:]...)
	case e.usesVenv && c.words[0] == "pytest":
		c.words = append([]string{venvPython, "-m"}, c.words...)
	case e.usesVenv:
		c.needsVenv = true
	}
	return c
}

// pythonCommands gives a project its own environment, since the user's environment has the
// checkout's code and whatever they once installed.
func (d detector) pythonCommands(dir folder, ci ciJob) (r commandSet, env pythonEnv) {
	test, found := pythonTest(dir, ci)
	if !found {
		return r, env
	}
	var project pyproject
	_ = toml.Unmarshal([]byte(dir.readFile("pyproject.toml")), &project) // a broken one declares nothing
	extra := testGroup(project.Project.Extras)
	group := testGroup(project.Groups)

	uvRoot := dir
	for above := range dir.selfAndParents() {
		if strings.Contains(above.readFile("pyproject.toml"), "[tool.uv.workspace]") && !dir.hasFile("uv.lock") {
			uvRoot = above
			break
		}
	}
	var install command
	switch {
	case uvRoot.hasFile("uv.lock"):
		install = newCommand(uvRoot, "uv.lock", "uv sync")
		if d.isLockCommitted(uvRoot, "uv.lock", "pyproject.toml") {
			install.words = append(install.words, "--locked")
		}
		if project.Tool.UV.Workspace != nil || uvRoot != dir {
			install.words = append(install.words, "--all-packages")
		}
		install.options = slices.Concat(option("--extra", extra), option("--group", group))
	case dir.hasFile("poetry.lock") || project.Tool.Poetry != nil:
		install = newCommand(dir, dir.firstFile("poetry.lock", "pyproject.toml"), "poetry install")
		if project.Tool.Poetry != nil {
			group = cmp.Or(group, testGroup(project.Tool.Poetry.Group))
		}
		install.options = slices.Concat(option("--extras", extra), option("--with", group))
	case dir.hasFile("pdm.lock"):
		install = newCommand(dir, "pdm.lock", "pdm install")
		install.options = option("--group", extra)
	case dir.hasFile("Pipfile"):
		install = newCommand(dir, "Pipfile", "pipenv install --dev")
	default:
		env.usesVenv = true
		r.setup, env.variables = pipInstall(dir, project, ci, test)
	}
	if !env.usesVenv {
		env.manager = install.words[0]
		r.setup = []command{install}
	}
	r.test = []command{env.wrap(test)}
	return r, env
}

// pipInstall returns the commands that make .venv and fill it. They download nothing for a
// project without dependencies. If the project itself is not installed, variables let
// Python find its code.
func pipInstall(dir folder, project pyproject, ci ciJob, test command) (setup []command, variables []string) {
	venv := command{dir: dir, words: []string{"python3", "-m", "venv", ".venv"}, from: test.from, line: test.line}
	install := command{dir: dir, words: []string{venvPython, "-m", "pip", "install"}, from: dir.path("pyproject.toml")}
	var declared string
	for _, file := range requirementsFiles(dir) {
		install.options = append(install.options, "-r", file)
		install.from = dir.path(file)
		declared += dir.readFile(file)
	}
	extra := testGroup(project.Project.Extras)
	installedInCI := slices.ContainsFunc(ci.commands, func(c command) bool {
		return c.dir == dir && matches(`\bpip3? install\b.* \.(\[\S*)?( |$)`, c.text())
	})
	switch {
	case extra != "":
		install.options = append(install.options, "-e", ".["+extra+"]")
		declared += fmt.Sprint(project.Project.Extras[extra])
	case matches(`(?m)^-e +\.`, declared):
	case installedInCI, len(project.Project.Dependencies) > 0, dir.hasFile("setup.py"),
		slices.Contains(project.Project.Dynamic, "dependencies"), strings.Contains(dir.readFile("setup.cfg"), "install_requires"):
		install.options = append(install.options, "-e", ".")
	case slices.Contains(dir.children(), dir.sub("src")):
		variables = []string{"PYTHONPATH=src"}
	}
	// Only pip 25.1 and later have --group.
	var group []any
	if !strings.Contains(declared, "pytest") {
		group, _ = project.Groups[testGroup(project.Groups)].([]any)
	}
	for _, entry := range group {
		name, ok := entry.(string)
		if ok && matches(`^\w[ -~]*$`, name) {
			install.options = append(install.options, name)
			declared += name
		}
	}
	if slices.Contains(test.words, "pytest") && !strings.Contains(declared, "pytest") {
		if len(install.options) == 0 { // the project relies on the machine's pytest
			venv.words = slices.Insert(venv.words, 3, "--system-site-packages")
			install.from = test.from
		}
		install.options = append(install.options, "pytest")
	}
	if len(install.options) == 0 {
		venv.words = slices.Insert(venv.words, 3, "--without-pip") // Debian ships pip as a separate package
		return []command{venv}, variables
	}
	venv.from = install.from
	venv.line = 0
	return []command{venv, install}, variables
}

// requirementsFiles returns the files that list what the code and its tests need.
func requirementsFiles(dir folder) (names []string) {
	for _, pattern := range []string{"*requirements*.txt", "requirements/*.txt", "tests/requirements.txt"} {
		found, _ := fs.Glob(os.DirFS(string(dir)), pattern) // the patterns are well formed
		for _, name := range found {
			if matches(`^(tests/|(dev|tests?)[-_])?requirements([-_/.](base|dev|tests?|testing))?\.txt$`, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// testGroup returns the name of the extra or the dependency group that the tests need, or "".
func testGroup(groups map[string]any) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), func(name string) bool { return !matches(`^\w[\w.-]*$`, name) })
	for _, fits := range []func(string) bool{
		func(name string) bool { return matches(`^test(s|ing)?$`, name) },
		func(name string) bool { return strings.Contains(fmt.Sprint(groups[name]), "pytest") },
	} {
		i := slices.IndexFunc(names, fits)
		if i >= 0 {
			return names[i]
		}
	}
	return ""
}

func option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// pythonTest finds the command for a folder's Python tests. It finds none if there is no
// test file, since a test runner fails when it has nothing to run.
func pythonTest(dir folder, ci ciJob) (test command, found bool) {
	settings := []string{"pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini", "Pipfile"}
	settings = append(settings, requirementsFiles(dir)...)
	file := findTestFile(dir, 3)
	isInTypicalFolder := slices.Contains([]string{".", "test", "tests"}, filepath.Dir(dir.relative(file)))
	hasOtherLanguage := dir.firstFile("go.mod", "Cargo.toml", "package.json") != ""
	isPythonProject := dir.firstFile(settings...) != "" || isInTypicalFolder && !hasOtherLanguage
	if file == "" || !isPythonProject {
		return test, false
	}
	for _, c := range ci.tests {
		// Do not copy a pytest command: its real options are in the project's files, and
		// those in the CI are for reports.
		if c.dir == dir && matches(`^python[\d.]* (-m unittest|\S+\.py)\b`, c.text()) {
			return c, true
		}
	}
	for _, name := range append(settings, "Makefile") {
		if strings.Contains(dir.readFile(name), "pytest") {
			return newCommand(dir, name, "pytest"), true
		}
	}
	name := dir.relative(file)
	switch {
	case dir.hasFile("manage.py"):
		return newCommand(dir, "manage.py", "python manage.py test"), true
	case ci.runs("pytest"), !strings.Contains(dir.readFile(name), "TestCase"), !strings.HasPrefix(filepath.Base(name), "test"):
		return newCommand(dir, name, "pytest"), true
	}
	test = newCommand(dir, name, "python -m unittest")
	// unittest's discovery enters only folders that are packages.
	for parent := filepath.Dir(name); parent != "."; parent = filepath.Dir(parent) {
		if !dir.sub(parent).hasFile("__init__.py") {
			test.options = []string{"discover", "-s", parent}
			break
		}
	}
	return test, true
}

// findTestFile returns the path of a Python test at most depth levels below dir, or "".
func findTestFile(dir folder, depth int) string {
	entries, _ := os.ReadDir(string(dir))
	for _, entry := range entries {
		name, isPythonFile := strings.CutSuffix(entry.Name(), ".py")
		if isPythonFile && (strings.HasPrefix(name, "test_") || name == "tests" || strings.HasSuffix(name, "_test")) {
			return dir.path(entry.Name())
		}
	}
	if depth == 0 {
		return ""
	}
	for _, child := range append([]folder{dir.sub("tests"), dir.sub("test")}, dir.children()...) {
		file := findTestFile(child, depth-1)
		if file != "" {
			return file
		}
	}
	return ""
}
