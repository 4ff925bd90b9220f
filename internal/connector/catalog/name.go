package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`) })

// CheckName returns an error if a short name is not safe to use as a file name and as a command-line argument.
func CheckName(name string) error {
	if !namePattern().MatchString(name) {
		return fmt.Errorf(
			"%.80q cannot be a short_name; use up to 64 letters, digits, dots, - and _, starting with a letter or a digit", name)
	}
	return nil
}

// declaredName finds `short_name = "x"` in a source without running it, also where the value is a string
// constant. It returns file, the file's name, if the source declares no name or if file is among the declared
// ones.
func declaredName(source, file string) string {
	var names []string
	constants := map[string]string{}
	tokens := tokenize(source)
	for i := 0; i+3 < len(tokens); i++ {
		key := tokens[i]
		value := tokens[i+2]
		if key.Type != parse.TIdent || tokens[i+1].Type != '=' {
			continue
		}
		text := value.Str
		known := value.Type == parse.TString
		if value.Type == parse.TIdent {
			text, known = constants[value.Str]
		}
		if !known || slices.Contains([]int{parse.T2Comma, parse.TAnd, '.', ':', '(', '['}, tokens[i+3].Type) {
			continue // the value is computed
		}
		constants[key.Str] = text
		if key.Str == "short_name" {
			names = append(names, text)
		}
	}
	if len(names) == 0 || slices.Contains(names, file) {
		return file
	}
	return names[len(names)-1]
}

// tokenize returns the Lua tokens up to the end of the source or its first invalid character, followed by an
// empty token.
func tokenize(source string) (tokens []ast.Token) {
	scanner := parse.NewScanner(strings.NewReader(strings.TrimPrefix(source, "\ufeff")), "")
	lexer := &parse.Lexer{}
	for {
		token, err := scanner.Scan(lexer)
		if err != nil || token.Type == parse.EOF {
			return append(tokens, ast.Token{})
		}
		tokens = append(tokens, token)
	}
}
