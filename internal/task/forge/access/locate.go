package access

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"crux/internal/config"
	"crux/internal/task/forge"
)

// askTimeout is how long a host may take to say what it is.
const askTimeout = 10 * time.Second

const addKeys = "set forge.kind (github or gitea) and forge.url in the team file"

// location is where a project's forge is.
type location struct {
	forge.Repository
	// kind is "" if only the site itself can tell.
	kind string
	// isGuess is set if URL is only the usual address of the pages of an SSH host.
	isGuess bool
}

func (l location) address() *url.URL { return parseAddress(l.URL) }

// locate finds the forge without the network.
func (s *site) locate(ctx context.Context) (location, error) {
	remote, err := s.readRemote(ctx)
	if err != nil {
		return location{}, err
	}
	sitePath, owner, name := splitPath(remote.Path)
	found := location{Repository: forge.Repository{Owner: owner, Name: name}}
	switch {
	case s.cfg.URL != "":
		found.URL = s.cfg.URL
	case remote.Host == "":
		return location{}, &forge.Error{
			Cause: fmt.Sprintf("the remote %s is not on a site", s.cfg.Remote),
			Fix:   "name another in forge.remote, or " + addKeys,
		}
	case isWeb(remote):
		found.URL = remote.Scheme + "://" + remote.Host + sitePath
	default:
		found.URL, found.isGuess = s.siteOfSSHHost(ctx, remote.Hostname())
	}
	if owner == "" {
		return location{}, &forge.Error{
			Cause: fmt.Sprintf("the address of the remote %s does not end in OWNER/NAME", s.cfg.Remote),
			Fix:   fmt.Sprintf("mend it with `git remote set-url %s URL`", s.cfg.Remote),
		}
	}
	kind, known := knownSite(found.address().Hostname())
	found.URL = cmp.Or(known, found.URL)
	if kind == "" && s.teaLoginAt(found.URL) != nil {
		kind = config.Gitea
	}
	found.kind = cmp.Or(s.cfg.Kind, kind)
	return found, nil
}

// siteOfSSHHost returns the address of a host's pages, whose port and path an SSH address does not tell.
func (s *site) siteOfSSHHost(ctx context.Context, alias string) (site string, isGuess bool) {
	if _, known := knownSite(alias); known != "" {
		return known, false
	}
	host := s.resolveAlias(ctx, alias)
	for _, login := range s.teaLogins() {
		if parseAddress("ssh://"+login.SSHHost).Hostname() == host || parseAddress(login.URL).Hostname() == host {
			return strings.TrimRight(login.URL, "/"), false
		}
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return "https://" + host, true
}

// knownSite returns the kind and the address of a public site, or "".
func knownSite(host string) (kind, site string) {
	switch {
	case host == "github.com" || host == "www.github.com" || host == "ssh.github.com":
		return config.GitHub, "https://github.com"
	case strings.HasSuffix(host, ".ghe.com"):
		return config.GitHub, "https://" + host
	case host == "codeberg.org" || host == "gitea.com":
		return config.Gitea, "https://" + host
	}
	return "", ""
}

// askKind asks a site what it is, with no token.
func askKind(parent context.Context, at location) (string, error) {
	ctx, cancel := context.WithTimeout(parent, askTimeout)
	defer cancel()
	isDown := false
	for _, path := range []string{"/api/v1/version", "/api/v3/meta"} {
		kind, isAnswered := kindInAnswer(ctx, at.URL+path)
		if kind != "" {
			return kind, nil
		}
		isDown = isDown || !isAnswered
	}
	switch {
	case parent.Err() != nil:
		return "", parent.Err()
	case isDown && at.isGuess:
		return "", &forge.Error{Cause: "no forge answers at " + at.URL, Fix: addKeys}
	case isDown:
		return "", &forge.Error{Cause: at.URL + " does not answer"}
	}
	return "", &forge.Error{Cause: at.URL + " does not look like GitHub, Gitea or Forgejo", Fix: "if it is one of them, " + addKeys}
}

// kindInAnswer recognises a forge by its answer, even if that only asks for a sign-in.
func kindInAnswer(ctx context.Context, address string) (kind string, isAnswered bool) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", false
	}
	response, err := http.DefaultTransport.RoundTrip(request) // a redirect may lead to another site
	if err != nil {
		return "", false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
	switch {
	case response.Header.Get("X-GitHub-Enterprise-Version") != "" || response.Header.Get("X-GitHub-Request-Id") != "":
		return config.GitHub, true
	case response.StatusCode == http.StatusOK && gjson.ValidBytes(body) && gjson.GetBytes(body, "version").Exists(),
		strings.HasPrefix(gjson.GetBytes(body, "message").String(), "Only signed in user"):
		return config.Gitea, true
	}
	return "", response.StatusCode < http.StatusInternalServerError
}
