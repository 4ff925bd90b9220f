package configedit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"crux/internal/connector/recon"
	"crux/pkg/types"
)

// Where a file or a server is shown, Mask stands for a secret. Cut stands for the rest of
// a value that is too long to search for secrets.
const (
	Mask = "[redacted]"
	Cut  = "…"
)

// Argument is an argument for a server: either new Text, or the index of a current argument to Keep.
// In JSON it is a string or a number.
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
func (loc location) argv() []any {
	switch command := loc.get("command").(type) {
	case nil:
		return nil
	case []any:
		return command
	default:
		args, _ := loc.get("args").([]any)
		return append([]any{command}, args...)
	}
}

func reconArgv(server recon.Server) []string {
	if server.Command == "" {
		return nil
	}
	return append([]string{server.Command}, server.Args...)
}

// matchesRecon reports whether recon shows this command, apart from the values that it hides.
func matchesRecon(shown []string, argv []any) bool {
	return slices.EqualFunc(shown, argv, func(shown string, arg any) bool {
		return shown == fmt.Sprint(arg) || strings.Contains(shown, Mask) || strings.HasSuffix(shown, Cut)
	})
}

// newArgv returns the server's new program and arguments, or nil if they do not change. shown is
// the old command as recon shows it. A masked value is replaced by the original, or else refused.
func (s Server) newArgv(loc location, shown []string, hasRevision bool) ([]any, error) {
	if !s.hasCommand() {
		return nil, nil
	}
	old := loc.argv()
	var argv []any
	if len(s.Command) > 0 {
		argv = unmask(s.Command, shown, old)
	} else {
		var err error
		argv, err = s.editArgv(loc, old, hasRevision)
		if err != nil {
			return nil, err
		}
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

// editArgv applies Program and Args to the old command. hasRevision says that the request came with a Target.Seen.
func (s Server) editArgv(loc location, old []any, hasRevision bool) ([]any, error) {
	switch {
	case len(old) == 0 && s.Program == "" && hasRevision:
		return nil, loc.conflictError("command")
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
		case !hasRevision || *arg.Keep < 0:
			return nil, types.Invalidf("an argument is kept by its index from 0, in a server that was seen")
		case *arg.Keep >= len(old)-1:
			return nil, loc.conflictError("args")
		default:
			argv = append(argv, old[1+*arg.Keep])
		}
	}
	return argv, nil
}

// unmask restores the secrets in a command that was copied from recon's output. An argument that
// equals exactly one of those shown gets that one's real value. An argument that is only a Mask
// could be any secret, so it must also follow the same argument as before.
func unmask(command, shown []string, old []any) []any {
	if !matchesRecon(shown, old) {
		shown = nil
	}
	argv := make([]any, len(command))
	for i, arg := range command {
		var originals []any
		for j := range shown {
			samePredecessor := i > 0 && j > 0 && shown[j-1] == command[i-1]
			if shown[j] == arg && (arg != Mask || samePredecessor) {
				originals = append(originals, old[j])
			}
		}
		argv[i] = arg
		if len(originals) == 1 {
			argv[i] = originals[0]
		}
	}
	return argv
}
