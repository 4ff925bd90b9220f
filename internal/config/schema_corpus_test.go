package config

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestSchemaAcceptsTheRepositorysTeamFiles(t *testing.T) {
	var names []string
	for _, k := range topLevelKeys(&Config{}) {
		names = append(names, k.name)
	}
	section := regexp.MustCompile(`(?im)^(` + strings.Join(names, "|") + `):`)
	path, accepted, seen := newProject(t, ""), map[string]int{}, map[string]bool{}
	must(t, filepath.WalkDir("../..", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && file != "../.." {
			return fs.SkipDir
		}
		for _, text := range teamFilesIn(t, file) {
			if seen[text] || !strings.Contains(text, ":") || !section.MatchString(text) {
				continue
			}
			seen[text] = true
			// The whole-program tests add the plugin fake as they run.
			if _, err := Load(write(t, path, text), []string{"claude", "codex", "gemini", "opencode", "fake"}); err != nil {
				continue
			}
			accepted[filepath.Ext(file)]++
			if schemaErr := validateWithSchema(t, text); schemaErr != nil {
				t.Errorf("%s: %v\n%s", file, schemaErr, text)
			}
		}
		return nil
	}))
	t.Log(accepted)
	for kind, least := range map[string]int{".go": 50, ".md": 10, ".txtar": 10, ".yaml": 2} {
		if accepted[kind] < least {
			t.Errorf("found only %d team files in %s files", accepted[kind], kind)
		}
	}
}

var (
	yamlFence  = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	formatVerb = regexp.MustCompile(`%(\[\d])?[sqdv]`)
)

// teamFilesIn returns the parts of a file that may be team files.
func teamFilesIn(t *testing.T, file string) (texts []string) {
	switch {
	case strings.HasSuffix(file, ".yaml"):
		texts = append(texts, contents(t, file))
	case strings.HasSuffix(file, ".md"):
		for _, example := range yamlFence.FindAllStringSubmatch(contents(t, file), -1) {
			texts = append(texts, example[1])
		}
	case strings.HasSuffix(file, ".txtar"):
		for _, part := range txtar.Parse([]byte(contents(t, file))).Files {
			texts = append(texts, string(part.Data))
		}
	case strings.HasSuffix(file, "_test.go"):
		tree, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
		must(t, err)
		for node := range ast.Preorder(tree) {
			if text := stringValue(node); text != "1" {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// stringValue returns the text of an expression, with 1 for each part that only a run would tell.
func stringValue(node ast.Node) string {
	switch n := node.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(n.Value) // a number gives none
		return formatVerb.ReplaceAllString(text, "1")
	case *ast.BinaryExpr:
		return stringValue(n.X) + stringValue(n.Y)
	}
	return "1"
}
