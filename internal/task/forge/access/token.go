package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"crux/internal"
	"crux/internal/config"
	"crux/internal/task/forge"
)

// environment is a list of NAME=VALUE, in which a later value of a name outranks an earlier one.
type environment []string

func (e environment) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return strings.TrimSpace(value) // as of a token that was read from a file with CRLF
		}
	}
	return ""
}

// allows reports whether a host is the one that the first set variable of names gives, as a host or as
// a URL. If none is set, it allows any.
func (e environment) allows(host string, names ...string) bool {
	for _, name := range names {
		named := e.get(name)
		if named == "" {
			continue
		}
		if !strings.Contains(named, "://") {
			named = "https://" + named
		}
		return parseAddress(named).Hostname() == host
	}
	return true
}

// The variables in which people keep their tokens, each list in its order of precedence.
var (
	githubVariables     = []string{"GH_TOKEN", "GITHUB_TOKEN"}
	enterpriseVariables = []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	giteaVariables      = []string{"GITEA_TOKEN", "GITEA_SERVER_TOKEN"}
	forgejoVariables    = []string{"FORGEJO_TOKEN"}
	codebergVariables   = []string{"CODEBERG_TOKEN"}

	usualVariables = slices.Concat(githubVariables, enterpriseVariables, giteaVariables, forgejoVariables, codebergVariables)
)

// variablesFor returns the usual variables whose token is meant for a site.
func (e environment) variablesFor(kind, host string) (names []string) {
	add := func(isMeant bool, variables []string) {
		if isMeant {
			names = append(names, variables...)
		}
	}
	if kind == config.Gitea {
		add(host == "codeberg.org", codebergVariables)
		add(e.allows(host, "GITEA_INSTANCE_URL", "GITEA_SERVER_URL", "GITEA_URL", "GITEA_HOST"), giteaVariables)
		add(e.allows(host, "FORGEJO_SERVER_URL", "FORGEJO_URL", "FORGEJO_HOST"), forgejoVariables)
		return names
	}
	known, _ := knownSite(host)
	isPublic := known == config.GitHub
	add(!isPublic && e.allows(host, "GH_HOST"), enterpriseVariables)
	// In a workflow, GITHUB_TOKEN is for the site that runs it. A GitHub on this machine stands in for the public one.
	mayBeMeant := isPublic || internal.IsLoopback(host) || e.get("GITHUB_SERVER_URL") != ""
	add(mayBeMeant && e.allows(host, "GITHUB_SERVER_URL"), githubVariables)
	return names
}

// findToken returns the token for a site whose kind is known.
func (s *site) findToken(ctx context.Context, at location) (string, error) {
	if name := s.cfg.TokenVariable(); name != "" {
		if token := s.env.get(name); token != "" {
			return token, nil
		}
		return "", &forge.Error{
			Cause: fmt.Sprintf("%s needs a token, and %s is not set", at.URL, name),
			Fix:   fmt.Sprintf("export %s, and run `crux up` in that shell", name),
		}
	}
	names := s.env.variablesFor(at.kind, at.address().Hostname())
	for _, name := range names {
		if token := s.env.get(name); token != "" {
			return token, nil
		}
	}
	token, command := s.signIn(ctx, at)
	if token != "" {
		return token, nil
	}
	export := "name a variable in forge.token, export it,"
	if len(names) > 0 {
		export = "export " + names[0]
	}
	return "", cmp.Or(ctx.Err(), error(&forge.Error{
		Cause: at.URL + " needs a token, and crux finds none",
		Fix:   fmt.Sprintf("%s and run `crux up` in that shell, or sign in with `%s`", export, command),
	}))
}
