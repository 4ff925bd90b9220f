package access

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"crux/internal/config"
	"crux/internal/task/worktree/git"
)

// programTimeout ends a program that waits, as for a locked keychain.
const programTimeout = 10 * time.Second

// signIn returns the token that the forge's CLI has for a site, or "", and the command that signs in there.
func (s *site) signIn(ctx context.Context, at location) (token, command string) {
	if at.kind == config.GitHub {
		host := at.address().Host
		return s.runShell(ctx, `gh auth token --hostname "$1"`, host), "gh auth login --hostname " + host
	}
	if login := s.teaLoginAt(at.URL); login != nil {
		token = login.Token
	}
	return token, "tea login add --url " + at.URL
}

// runShell returns the output of a command, or "" if it fails. The command gets no usual variable, since
// gh would answer with that one's token, whichever site it is for.
func (s *site) runShell(ctx context.Context, script, argument string) string {
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	cmd := git.Command(ctx, s.dir, "", "/bin/sh", "-c", script, "sh", argument)
	cmd.Env = []string{}
	for _, entry := range s.env {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(usualVariables, name) {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// teaLogin is a site at which tea, Gitea's CLI, is signed in.
type teaLogin struct {
	URL       string `yaml:"url"`
	Token     string `yaml:"token"`
	SSHHost   string `yaml:"ssh_host"`
	IsDefault bool   `yaml:"default"`
}

// teaLogins reads the first of the files in which tea keeps its logins.
func (s *site) teaLogins() []teaLogin {
	home := s.env.get("HOME")
	for _, path := range []string{
		filepath.Join(cmp.Or(s.env.get("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "tea", "config.yml"),
		filepath.Join(home, "Library", "Application Support", "tea", "config.yml"),
		filepath.Join(home, ".tea", "tea.yml"),
	} {
		var file struct{ Logins []teaLogin }
		data, err := os.ReadFile(path)
		if err == nil && filepath.IsAbs(path) && yaml.Unmarshal(data, &file) == nil {
			return file.Logins
		}
	}
	return nil
}

// teaLoginAt returns the login for a site, or nil. Of several, it prefers the default.
func (s *site) teaLoginAt(site string) (found *teaLogin) {
	for _, login := range s.teaLogins() {
		if strings.EqualFold(strings.TrimRight(login.URL, "/"), site) && (found == nil || login.IsDefault) {
			found = &login
		}
	}
	return found
}
