package plan

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/task/checklist"
	"crux/pkg/types"
)

var (
	markdownExtensions = []string{".md", ".markdown", ".mdx", ".mdown", ".mkd"}
	planExtensions     = []string{".yaml", ".yml", ".json"}
	tasksKey           = regexp.MustCompile(`(?m)^\{?\s*"?tasks"?:`)
)

// IsChecklist reports whether a file is to be read as a checklist, and not as a plan. Its content decides if its
// name does not, as with TODO.txt.
func IsChecklist(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	if slices.Contains(planExtensions, extension) {
		return false
	}
	if _, err := config.LoadPlan(path); err == nil {
		return false
	}
	source, _ := config.LoadChecklist(path) // whoever reads it next reports the error
	return slices.Contains(markdownExtensions, extension) || !tasksKey.MatchString(source) && len(checklist.Parse(source).Items) > 0
}

// ReadChecklist returns the open items of a file, for the project in the folder root.
func ReadChecklist(path, root string, known []types.Task) (List, error) {
	problem := func(line int, message string) (List, error) {
		return List{}, config.Problems{{File: path, Line: line, Message: message}}
	}
	source, err := config.LoadChecklist(path)
	if err != nil {
		return List{}, err
	}
	read := checklist.Parse(source)
	if len(read.Items) == 0 && len(read.Doubts) > 0 {
		return problem(read.Doubts[0].Line, "this is no item, as "+read.Doubts[0].Reason+"; start the line with `- [ ]`")
	}
	if len(read.Items) == 0 {
		return problem(0, "it has no checklist, with items such as `- [ ] Add a test`; `crux plan "+types.ShellWord(path)+"` drafts a plan from prose")
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return List{}, err
	}
	file, err := filepath.Rel(fileutil.Resolve(root), fileutil.Resolve(absolute))
	return fromChecklist(file, read, known, func(file string) bool { return fileutil.Exists(filepath.Join(root, file)) }), err
}
