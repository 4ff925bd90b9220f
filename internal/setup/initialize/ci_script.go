package initialize

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"crux/internal/fileutil"
)

// parseScripts returns the commands of some scripts, in order.
func parseScripts(root folder, scripts []ciScript) (found []ciCommand) {
	expression := regexp.MustCompile(`(?s)\$\{\{.*?\}\}`)
	for _, script := range scripts {
		file, err := syntax.NewParser().Parse(strings.NewReader(expression.ReplaceAllLiteralString(script.text, "$CI")), "")
		if err != nil {
			continue
		}
		r := scriptReader{ciScript: script, root: root, isPortable: !expression.MatchString(script.text)}
		for _, name := range slices.Sorted(maps.Keys(script.env)) {
			r.setVariable(name, script.env[name], !strings.Contains(script.env[name], "${{"))
		}
		for _, statement := range file.Stmts {
			r.read(statement)
		}
		found = append(found, r.commands...)
	}
	return found
}

// scriptReader follows a script's folder and variables from one command to the next.
type scriptReader struct {
	ciScript
	root       folder
	variables  []string
	isPortable bool
	commands   []ciCommand
}

func (r *scriptReader) setVariable(name, value string, isLiteral bool) {
	r.variables = append(slices.Clip(r.variables), name+"="+value)
	isSecret := matches(`(?i)token|secret|password|key`, name)
	if !isLiteral || isSecret || !syntax.ValidName(name) || !isOneLine(value) {
		r.isPortable = false
	}
}

func (r *scriptReader) read(statement *syntax.Stmt) {
	inner := *r // for changes that end with this statement
	switch node := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		r.read(node.X)
		if node.Op == syntax.AndStmt {
			r.read(node.Y)
		}
	case *syntax.Subshell:
		for _, statement := range node.Stmts {
			inner.read(statement)
		}
		r.commands = inner.commands
	case *syntax.CallExpr:
		for _, assign := range node.Assigns {
			value, ok := wordText(assign.Value)
			inner.setVariable(assign.Name.Value, value, ok)
		}
		c := command{dir: r.dir, env: inner.variables, from: r.from, line: r.line}
		for _, arg := range node.Args {
			word, ok := wordText(arg)
			c.words = append(c.words, word)
			inner.isPortable = inner.isPortable && ok
		}
		if len(c.words) == 2 && c.words[0] == "cd" {
			r.dir = r.dir.sub(c.words[1])
			r.isPortable = inner.isPortable && !strings.HasPrefix(c.words[1], "/")
		} else if len(c.words) > 0 {
			isInRepo := fileutil.Contains(string(r.root), string(r.dir)) && !strings.Contains(string(r.dir), "${{")
			isPortable := inner.isPortable && !statement.Background && isInRepo
			r.commands = append(r.commands, ciCommand{c, isPortable, r.condition})
		}
	}
}

// wordText returns a word's text, and whether it is literal: free of variables, patterns and escapes.
func wordText(word *syntax.Word) (text string, ok bool) {
	if word == nil {
		return "", true
	}
	ok = true
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
			ok = ok && !strings.ContainsAny(part.Value, `\*?~{`)
		case *syntax.SglQuoted:
			text += part.Value
			ok = ok && !part.Dollar
		case *syntax.DblQuoted:
			inner := (&syntax.Word{Parts: part.Parts}).Lit()
			text += inner
			ok = ok && inner != "" && !strings.Contains(inner, `\`)
		default:
			ok = false
		}
	}
	return text, ok && isOneLine(text)
}

// isOneLine reports whether text has only printable ASCII characters.
func isOneLine(text string) bool { return matches(`^[ -~]*$`, text) }
