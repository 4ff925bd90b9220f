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

// argv returns a server's program and arguments, as the file has them.
func (p location) argv() []any {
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

func reconArgv(server recon.Server) []string {
	if server.Command == "" {
		return nil
	}
	return append([]string{server.Command}, server.Args...)
}

// matchesRecon reports whether recon has shown these very words, but for what it hides.
func matchesRecon(shown []string, argv []any) bool {
	return slices.EqualFunc(shown, argv, func(shown string, arg any) bool {
		return shown == fmt.Sprint(arg) || strings.Contains(shown, Mask) || strings.HasSuffix(shown, Cut)
	})
}

// newArgv returns the program and arguments that the server is to have, or nil if they stay.
// A mask is never among them: it gives way to what it stands for, or is refused.
func (s Server) newArgv(p location, shown []string, seen bool) ([]any, error) {
	if !s.hasCommand() {
		return nil, nil
	}
	old := p.argv()
	var argv []any
	var err error
	if len(s.Command) > 0 {
		argv = unmask(s.Command, shown, old)
	} else if argv, err = s.editArgv(p, old, seen); err != nil {
		return nil, err
	}
	anyIsCut := slices.ContainsFunc(shown, func(arg string) bool { return strings.HasSuffix(arg, Cut) })
	for _, arg := range argv {
		text, isText := arg.(string)
		isMasked := strings.Contains(text, Mask) || anyIsCut && strings.HasSuffix(text, Cut)
		if isText && isMasked && !slices.Contains(old, arg) {
			return nil, errMasked
		}
	}
	return argv, nil
}

// editArgv applies Program and Args.
func (s Server) editArgv(p location, old []any, seen bool) ([]any, error) {
	switch {
	case len(old) == 0 && s.Program == "" && seen:
		return nil, p.conflictError("command")
	case len(old) == 0 && s.Program == "":
		return nil, types.Invalidf("arguments need a program")
	case len(old) == 0:
		old = []any{s.Program}
	}
	argv := slices.Clone(old)
	if s.Program != "" {
		argv[0] = s.Program
	}
	if s.Args == nil {
		return argv, nil
	}
	argv = argv[:1]
	for _, arg := range s.Args {
		switch {
		case arg.Keep == nil:
			argv = append(argv, arg.Text)
		case !seen || *arg.Keep < 0:
			return nil, types.Invalidf("an argument is kept by its index from 0, in a server that was seen")
		case *arg.Keep >= len(old)-1:
			return nil, p.conflictError("args")
		default:
			argv = append(argv, old[1+*arg.Keep])
		}
	}
	return argv, nil
}

// unmask puts back each word that is written as recon shows exactly one of the old.
// A bare mask says nothing by itself, so it must also follow the same word.
func unmask(command, shown []string, old []any) []any {
	if !matchesRecon(shown, old) {
		shown = nil
	}
	argv := make([]any, len(command))
	for i, arg := range command {
		var meant []any
		for j := range shown {
			if shown[j] == arg && (arg != Mask || i > 0 && j > 0 && shown[j-1] == command[i-1]) {
				meant = append(meant, old[j])
			}
		}
		argv[i] = arg
		if len(meant) == 1 {
			argv[i] = meant[0]
		}
	}
	return argv
}
