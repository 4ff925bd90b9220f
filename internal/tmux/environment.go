package tmux

import (
	"os"
	"slices"
	"strings"

	"crux/internal/environ"
	"crux/internal/redact"
)

// Any agent can ask tmux for its variables, and can read those that the tmux process started with.
// So the server never gets a variable that is withheld from an agent. It gets other secrets through
// set-environment, which can be undone if they are withheld later.

// essentialVariables are those that tmux and a person's shell need. They hold no secret, and are never withheld.
var essentialVariables = []string{
	"HOME", "PATH", "SHELL", "USER", "LOGNAME", "TERM", "TERMINFO", "TERMINFO_DIRS", "LANG", "LC_ALL", "LC_CTYPE",
	"TZ", "TMPDIR", "EDITOR", "VISUAL", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "LD_LIBRARY_PATH",
}

// WithholdEnv keeps variables out of the server from its next use on. It never waits for tmux.
func (s *Server) WithholdEnv(names ...string) {
	s.withheldMu.Lock()
	defer s.withheldMu.Unlock()
	for _, name := range names {
		if !slices.Contains(essentialVariables, name) && !slices.Contains(s.withheld, name) {
			s.withheld = append(s.withheld, name)
		}
	}
}

// withheldNames returns the withheld variables. Names are only ever appended to the list.
func (s *Server) withheldNames() []string {
	s.WithholdEnv(environ.Held()...) // a server that is older than their removal still has them
	s.withheldMu.Lock()
	defer s.withheldMu.Unlock()
	return s.withheld
}

// environment splits this process's variables, except the withheld ones, into those that
// tmux's processes start with and those that may be secret.
func (s *Server) environment() (plain, secret []string) {
	withheld := s.withheldNames()
	for _, entry := range environOutsideTmux() {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case name == "" || slices.Contains(withheld, name):
		case slices.Contains(essentialVariables, name):
			plain = append(plain, entry)
		case redact.IsSecretName(name) || strings.Contains(value, "@"): // as in a URL with a password
			secret = append(secret, entry)
		default:
			plain = append(plain, entry)
		}
	}
	return plain, secret
}

// environOutsideTmux returns this process's environment, without the variables of an enclosing tmux.
func environOutsideTmux() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "TMUX=") || strings.HasPrefix(entry, "TMUX_PANE=")
	})
}

// unsetWithheld removes from the server the withheld variables that are new since the last call. It also
// takes them out of update-environment, or a person's client would bring one back, such as SSH_AUTH_SOCK.
func (conn *connection) unsetWithheld(withheld []string) error {
	names := withheld[conn.unsetCount:]
	if len(names) == 0 {
		return nil
	}
	lines, err := conn.run(command("list-sessions", "-F", "#{session_id}"), command("show", "-g", "update-environment"))
	if err != nil {
		return err
	}
	var commands []string
	for _, name := range names {
		commands = append(commands, command("set-environment", "-gu", "--", name))
		for _, line := range lines {
			option, value, _ := strings.Cut(line, " ")
			if strings.HasPrefix(line, "$") {
				commands = append(commands, command("set-environment", "-u", "-t", line, "--", name))
			} else if value == name {
				commands = append(commands, command("set", "-gu", option))
			}
		}
	}
	if _, err := conn.run(commands...); err != nil {
		return err
	}
	conn.unsetCount = len(withheld)
	return nil
}
