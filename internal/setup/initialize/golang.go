package initialize

import (
	"path/filepath"
	"strings"
)

func goCommands(dir folder) commandSet {
	file := dir.firstFile("go.work", "go.mod")
	if file == "" {
		return commandSet{}
	}
	test := newCommand(dir, file, "go test")
	if file == "go.work" { // ./... stops at each module's edge
		test.options = workModules(dir)
	}
	if len(test.options) == 0 {
		test.options = []string{"./..."}
	}
	return commandSet{test: []command{test}}
}

// workModules returns a package pattern for each module below dir that its go.work uses.
func workModules(dir folder) (patterns []string) {
	for line := range strings.Lines(dir.readFile("go.work")) {
		line, _, _ = strings.Cut(line, "//")
		path := strings.Trim(strings.TrimPrefix(strings.TrimSpace(line), "use"), " \t\"")
		if filepath.IsLocal(path) && dir.sub(path).hasFile("go.mod") {
			patterns = append(patterns, "./"+filepath.Join(path, "..."))
		}
	}
	return patterns
}
