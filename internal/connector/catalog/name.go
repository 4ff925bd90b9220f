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

var safeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`) })

// CheckName refuses a short name that is not safe as a file's name and as a word
// on a command line.
func CheckName(name string) error {
	if !safeName().MatchString(name) {
		return fmt.Errorf("%.80q cannot be a short_name; use up to 64 letters, digits, dots, - and _, starting with a letter or a digit", name)
	}
	return nil
}

// declaredName reads `short_name = "x"` from a source without running it, also
// by way of a constant. The file's own name settles any doubt.
func declaredName(source, file string) string {
	var names []string
	constants := map[string]string{}
	words := tokens(source)
	for i := 0; i+3 < len(words); i++ {
		key, value := words[i], words[i+2]
		if key.Type != parse.TIdent || words[i+1].Type != '=' {
			continue
		}
		text := value.Str
		known := value.Type == parse.TString
		if value.Type == parse.TIdent {
			text, known = constants[value.Str]
		}
		if !known || slices.Contains([]int{parse.T2Comma, parse.TAnd, '.', ':', '(', '['}, words[i+3].Type) {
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

// tokens ends with an empty one, at the source's end or its first bad character.
func tokens(source string) (words []ast.Token) {
	scanner := parse.NewScanner(strings.NewReader(strings.TrimPrefix(source, "\ufeff")), "")
	lexer := &parse.Lexer{}
	for {
		word, err := scanner.Scan(lexer)
		if err != nil || word.Type == parse.EOF {
			return append(words, ast.Token{})
		}
		words = append(words, word)
	}
}
