package configedit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"crux/internal/connector/recon"
	"crux/pkg/types"
)

// In a file's text and in recon's results, Mask stands for a secret, and Cut for the
// rest of a value that is too long to search for them.
const (
	Mask = "[redacted]"
	Cut  = "…"
)

// Argument is a text, or one of the arguments that a server has. In JSON it is a
// string, or that argument's index.
type Argument struct {
	Text string
	Keep *int
}

// UnmarshalJSON reads either form.
func (a *Argument) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &a.Text) == nil {
		return nil
	}
	return json.Unmarshal(data, &a.Keep)
}

// words returns a server's program and arguments, as the file has them.
func (p place) words() []any {
	switch command := p.get("command").(type) {
	case nil:
		return nil
	case []any:
		return command
	default:
		args, _ := p.get("args").([]any)
		return append([]any{command}, args...)
	}
}

func shownWords(server recon.Server) []string {
	if server.Command == "" {
		return nil
	}
	return append([]string{server.Command}, server.Args...)
}

// agree reports whether recon has shown these very words, but for what it hides.
func agree(shown []string, words []any) bool {
	return slices.EqualFunc(shown, words, func(shown string, word any) bool {
		return shown == fmt.Sprint(word) || strings.Contains(shown, Mask) || strings.HasSuffix(shown, Cut)
	})
}

// words returns the program and arguments that the server is to have, or nil if they stay.
// A mask is never among them: it gives way to what it stands for, or is refused.
func (s Server) words(p place, shown []string, seen bool) ([]any, error) {
	if !s.hasCommand() {
		return nil, nil
	}
	old := p.words()
	var words []any
	var err error
	if len(s.Command) > 0 {
		words = unmasked(s.Command, shown, old)
	} else if words, err = s.changedWords(p, old, seen); err != nil {
		return nil, err
	}
	anyIsCut := slices.ContainsFunc(shown, func(word string) bool { return strings.HasSuffix(word, Cut) })
	for _, word := range words {
		text, isText := word.(string)
		isMasked := strings.Contains(text, Mask) || anyIsCut && strings.HasSuffix(text, Cut)
		if isText && isMasked && !slices.Contains(old, word) {
			return nil, errMasked
		}
	}
	return words, nil
}

// changedWords applies Program and Args.
func (s Server) changedWords(p place, old []any, seen bool) ([]any, error) {
	switch {
	case len(old) == 0 && s.Program == "" && seen:
		return nil, p.conflict("command")
	case len(old) == 0 && s.Program == "":
		return nil, types.Invalidf("arguments need a program")
	case len(old) == 0:
		old = []any{s.Program}
	}
	words := slices.Clone(old)
	if s.Program != "" {
		words[0] = s.Program
	}
	if s.Args == nil {
		return words, nil
	}
	words = words[:1]
	for _, arg := range s.Args {
		switch {
		case arg.Keep == nil:
			words = append(words, arg.Text)
		case !seen || *arg.Keep < 0:
			return nil, types.Invalidf("an argument is kept by its index from 0, in a server that was seen")
		case *arg.Keep >= len(old)-1:
			return nil, p.conflict("args")
		default:
			words = append(words, old[1+*arg.Keep])
		}
	}
	return words, nil
}

// unmasked puts back each word that is written as recon shows exactly one of the old.
// A bare mask says nothing by itself, so it must also follow the same word.
func unmasked(command, shown []string, old []any) []any {
	if !agree(shown, old) {
		shown = nil
	}
	words := make([]any, len(command))
	for i, word := range command {
		var meant []any
		for j := range shown {
			if shown[j] == word && (word != Mask || i > 0 && j > 0 && shown[j-1] == command[i-1]) {
				meant = append(meant, old[j])
			}
		}
		words[i] = word
		if len(meant) == 1 {
			words[i] = meant[0]
		}
	}
	return words
}
