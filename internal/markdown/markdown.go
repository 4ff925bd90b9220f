// Package markdown has what crux's readers of checklists, issues and pull requests share.
package markdown

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"

	"crux/pkg/types"
)

// Clean returns valid UTF-8, with one kind of line break and no colour codes or control characters.
func Clean(source string) string {
	source = strings.TrimPrefix(strings.ToValidUTF8(source, "?"), "\ufeff")
	return types.StripControls(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(ansi.Strip(source)))
}

// Parse reads Markdown as the forges do.
func Parse(source string, options ...parser.ParseOption) ast.Node {
	return goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader([]byte(source)), options...)
}

// Nodes returns a node and all that are below it, in the order of the text.
func Nodes(root ast.Node) (nodes []ast.Node) {
	_ = ast.Walk(root, func(node ast.Node, isEntering bool) (ast.WalkStatus, error) { // it returns no error
		if isEntering {
			nodes = append(nodes, node)
		}
		return ast.WalkContinue, nil
	})
	return nodes
}

// Lines returns the lines of a block, or of a piece of HTML inside one.
func Lines(node ast.Node) []text.Segment {
	if inline, ok := node.(*ast.RawHTML); ok {
		return inline.Segments.Sliced(0, inline.Segments.Len())
	}
	var lines []text.Segment
	for i := range node.Lines().Len() {
		lines = append(lines, node.Lines().At(i))
	}
	if block, ok := node.(*ast.HTMLBlock); ok && block.HasClosure() {
		lines = append(lines, block.ClosureLine)
	}
	return lines
}

var comment = regexp.MustCompile(`(?s)<!--.*?(?:-->|\z)`)

// WithoutComments removes the HTML comments, which a reader of the page does not see. Each line keeps its number.
func WithoutComments(source string) string {
	var out strings.Builder
	at := 0
	for _, node := range Nodes(Parse(source)) {
		if node.Kind() != ast.KindHTMLBlock && node.Kind() != ast.KindRawHTML {
			continue
		}
		lines := Lines(node)
		start := lines[0].Start
		end := lines[len(lines)-1].Stop
		out.WriteString(source[at:start])
		out.WriteString(comment.ReplaceAllStringFunc(source[start:end], lineBreaksOf))
		at = end
	}
	return out.String() + source[at:]
}

var frontMatter = regexp.MustCompile(`(?s)\A\s*---+[ \t]*\n(.*?)\n(?:---+|\.\.\.)[ \t]*(?:\n|\z)`)

// WithoutFrontMatter removes the YAML at the top of a file. Each line keeps its number.
func WithoutFrontMatter(source string) string {
	var fields map[string]any
	match := frontMatter.FindStringSubmatch(source)
	if match == nil || yaml.Unmarshal([]byte(match[1]), &fields) != nil || len(fields) == 0 { // two rules, with text between
		return source
	}
	return lineBreaksOf(match[0]) + source[len(match[0]):]
}

func lineBreaksOf(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }
