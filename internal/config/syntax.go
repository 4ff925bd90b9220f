package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// These limit the document with its aliases expanded, since a few lines of aliases to
// aliases can stand for billions of values.
const (
	maxNodes = 200_000
	maxText  = 16 << 20
	maxDepth = 100
)

// documentSize counts the nodes and the bytes of text walked so far.
type documentSize struct{ nodes, text int }

// parse returns the file's one YAML document, which is safe to walk.
func (d *decoder) parse(data []byte) (root *yaml.Node, ok bool) {
	docs, err := parseDocuments(data)
	if err != nil {
		line, message := explainSyntaxError(data)
		d.failAt(line, "%s", message)
		return nil, false
	}
	if len(docs) == 0 {
		return &yaml.Node{}, true
	}
	if len(docs) > 1 {
		d.failAt(docs[1].Line, "a second YAML document starts here; remove the --- and keep one set of keys")
	}
	root = docs[0].Content[0]
	if !d.checkSize(root, map[*yaml.Node]bool{}, &documentSize{}) {
		return root, false
	}
	if bytes.Contains(data, []byte("! ")) {
		var lines [][]rune
		for _, line := range sourceLine.FindAll(data, -1) {
			lines = append(lines, bytes.Runes(line))
		}
		markBareTags(root, lines)
	}
	return root, true
}

// markBareTags gives each value that starts with "! " that tag, so that it is refused like any other.
// The library drops it, which would turn the command `! grep TODO` into its opposite.
func markBareTags(n *yaml.Node, lines [][]rune) {
	if n.Kind == yaml.ScalarNode && n.Value != "" && n.Line <= len(lines) {
		line := lines[n.Line-1]
		if n.Column < len(line) && line[n.Column-1] == '!' && line[n.Column] == ' ' {
			n.Tag = "!"
			n.Style |= yaml.TaggedStyle
		}
	}
	for _, child := range n.Content {
		markBareTags(child, lines)
	}
}

// parseDocuments skips empty documents, such as the one after a closing ---.
func parseDocuments(data []byte) (docs []*yaml.Node, err error) {
	stream := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		if err := stream.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		if doc.Content[0].Tag != "!!null" {
			docs = append(docs, &doc)
		}
	}
}

// checkSize reports a problem and returns false if n, with its aliases expanded, exceeds
// the limits. open holds the ancestors of n.
func (d *decoder) checkSize(n *yaml.Node, open map[*yaml.Node]bool, walked *documentSize) bool {
	walked.nodes++
	if walked.nodes > maxNodes {
		d.failAt(n.Line, "with its aliases written out the file has over %d values; use fewer aliases", maxNodes)
		return false
	}
	if n.Kind == yaml.AliasNode {
		if open[n.Alias] {
			d.failAt(n.Line, "*%s is used inside its own anchor; remove it", n.Value)
			return false
		}
		return d.checkSize(n.Alias, open, walked)
	}
	walked.text += len(n.Value)
	if walked.text > maxText {
		d.failAt(n.Line, "with its aliases written out the file has over %d MiB of text; use fewer aliases to this value", maxText>>20)
		return false
	}
	if n.Kind != yaml.ScalarNode && len(open) == maxDepth {
		d.failAt(n.Line, "this is nested over %d levels deep; no key needs that, so flatten it", maxDepth)
		return false
	}
	open[n] = true
	defer delete(open, n)
	for _, child := range n.Content {
		if !d.checkSize(child, open, walked) {
			return false
		}
	}
	return true
}

const (
	openQuote = "found unexpected end of stream"
	indentFix = "line this up with the keys beside it, and put single quotes around a whole value that holds quotes, brackets or \": \""
)

// syntaxFixes maps a part of the YAML library's error message to advice that usually helps.
var syntaxFixes = []struct{ symptom, fix string }{
	{openQuote, "close the quote that opens on this line"},
	{"document indicator", "close the quote that is still open"},
	{"escape", `inside "…" a backslash is written \\; or use single quotes`},
	{"hexdecimal", `inside "…" a backslash is written \\; or use single quotes`},
	{"cannot start any token", "put quotes around a value that starts with @, % or `"},
	{"',' or ']'", "close the [, or put quotes around the value"},
	{"',' or '}'", "close the {, or put quotes around the value"},
	{"expected ':'", "write key: value, with a space after the colon"},
	{"unknown anchor", "define it above with &, or put quotes around a value that starts with *"},
	{"alphabetic or numeric", "put quotes around a value that starts with * or &"},
	{"comment or line break", "put quotes around a value that starts with > or |"},
	{"max depth", "close the brackets that are open"},
	{"incompatible YAML", "remove the %YAML line"},
	{"control characters", "remove them, and save the file as UTF-8"},
}

var (
	libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	tabIndent     = regexp.MustCompile(`^[ -]*\t`)
	noBreakSpace  = regexp.MustCompile(`^[ -]*([^\s#]+:)?\x{A0}`)
	sourceLine    = regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n|$)`)
)

// reportNoBreakSpace reports the first no-break space where YAML needs a plain one, as in
// text copied from a web page. It looks right, so the problems that it causes would be
// puzzling without this hint.
func (d *decoder) reportNoBreakSpace(data []byte) {
	for i, line := range sourceLine.FindAll(data, -1) {
		if noBreakSpace.Match(line) {
			d.failAt(i+1, "this line has a no-break space (U+00A0), which YAML reads as a letter; "+
				"replace each in the file with a plain space")
			return
		}
	}
}

// explainSyntaxError returns the line of a syntax error, and advice. The library gives only
// the line where the enclosing block starts, or none. So this searches for the shortest
// prefix of the file that fails with the same error as the whole file.
func explainSyntaxError(data []byte) (line int, message string) {
	lines := sourceLine.FindAll(data, -1)
	bad := slices.IndexFunc(lines, func(l []byte) bool { return !utf8.Valid(l) })
	if bad >= 0 {
		return bad + 1, "this line is in another encoding; save the file as UTF-8"
	}
	// prefixError returns the error in the first count lines.
	prefixError := func(count int) string {
		// For a block on line 1, the library names a line that varies with count. The
		// added empty line avoids that.
		if _, err := parseDocuments(append([]byte("\n"), bytes.Join(lines[:count], nil)...)); err != nil {
			return err.Error()
		}
		return ""
	}
	shortestPrefix := func(want string, limit int) int {
		return sort.Search(limit, func(count int) bool { return prefixError(count) == want })
	}
	message = prefixError(len(lines))
	line = max(shortestPrefix(message, len(lines)), 1)
	// An unclosed quote runs on to the next quote, and fails only there.
	before := prefixError(line - 1)
	if strings.Contains(before, openQuote) {
		line = shortestPrefix(before, line-1)
		message = before
	}

	message = libraryPrefix.ReplaceAllString(message, "")
	if tabIndent.Match(lines[line-1]) {
		return line, "this line is indented with a tab, which YAML forbids; use spaces"
	}
	if bytes.HasPrefix(lines[line-1], []byte("```")) {
		return line, "this is a Markdown fence, not YAML; remove the ``` lines"
	}
	for _, f := range syntaxFixes {
		if strings.Contains(message, f.symptom) {
			return line, "not valid YAML (" + message + "); " + f.fix
		}
	}
	return line, "not valid YAML (" + message + "); " + indentFix
}
