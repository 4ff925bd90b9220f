package tmux

import (
	"os"
	"slices"
	"strings"

	"crux/internal/redact"
)

// Any agent can ask tmux for its variables, and read those that its process began with.
// So the server never has what is withheld from an agent. Other secrets it gets by a
// command, which can be undone if they are withheld later.

// essentialVariables are the variables that tmux and a person's shell need, and that hide nothing.
var essentialVariables = []string{
	"HOME", "PATH", "SHELL", "USER", "LOGNAME", "TERM", "TERMINFO", "TERMINFO_DIRS", "LANG", "LC_ALL", "LC_CTYPE",
	"TZ", "TMPDIR", "EDITOR", "VISUAL", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "LD_LIBRARY_PATH",
}

// Withhold keeps variables out of the server from its next use on. It never waits for tmux.
func (s *Server) Withhold(names ...string) {
	s.withheldMu.Lock()
	defer s.withheldMu.Unlock()
	for _, name := range names {
		if !slices.Contains(essentialVariables, name) && !slices.Contains(s.withheld, name) {
			s.withheld = append(s.withheld, name)
		}
	}
}

// withheldNames returns a list that only ever grows at its end.
func (s *Server) withheldNames() []string {
	s.withheldMu.Lock()
	defer s.withheldMu.Unlock()
	return s.withheld
}

// environment divides this process's variables, less the withheld, into those that
// tmux's processes start with and those that may be secret.
func (s *Server) environment() (plain, secret []string) {
	withheld := s.withheldNames()
	for _, entry := range environOutsideTmux() {
		switch name, value, _ := strings.Cut(entry, "="); {
		case name == "" || slices.Contains(withheld, name):
		case slices.Contains(essentialVariables, name):
			plain = append(plain, entry)
		case redact.NamesSecret(name) || strings.Contains(value, "@"): // as in a URL with a password
			secret = append(secret, entry)
		default:
			plain = append(plain, entry)
		}
	}
	return plain, secret
}

// environOutsideTmux is this process's environment, without the signs of a tmux around it.
func environOutsideTmux() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "TMUX=") || strings.HasPrefix(entry, "TMUX_PANE=")
	})
}

// unsetWithheld takes out of the server those of the withheld that it has not yet been told of.
// It also keeps a person's client from bringing one back, as it would SSH_AUTH_SOCK.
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
