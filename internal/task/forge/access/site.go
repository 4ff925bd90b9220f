// Package access finds a project's forge and the token for it.
//
// Start with site.go. remote.go reads the git remote's address, locate.go tells from it which forge that is,
// token.go and signin.go find the token, and gitenv.go passes it to git.
package access

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"crux/internal/config"
	"crux/internal/redact"
	"crux/internal/task/forge"
	"crux/internal/task/forge/gitea"
	"crux/internal/task/forge/github"
)

type site struct {
	dir string
	cfg config.Forge
	env environment

	// wasRefused makes the next use look for the remote and the token again.
	wasRefused atomic.Bool
	// mu guards the fields below, which are unset until a token has been found.
	mu       sync.Mutex
	location location
	token    string
	client   forge.Forge
}

// NewSite returns the site of the repository that dir is in. It does no I/O, and its result is safe for concurrent use.
func NewSite(dir string, cfg config.Forge, environ []string) forge.Site {
	return &site{dir: dir, cfg: cfg, env: environ}
}

func (s *site) Forge(ctx context.Context) (forge.Forge, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wasRefused.Swap(false) || s.client == nil {
		if err := s.connect(ctx); err != nil {
			s.wasRefused.Store(true)
			return nil, err
		}
	}
	return s.client, nil
}

// connect finds the forge and the token. It keeps the client if neither has changed, since
// that remembers answers and rate limits.
func (s *site) connect(ctx context.Context) error {
	found, err := s.locate(ctx)
	if err != nil {
		return err
	}
	if found.kind == "" && found.URL == s.location.URL {
		found.kind = s.location.kind
	}
	if found.kind == "" {
		if found.kind, err = askKind(ctx, found); err != nil {
			return err
		}
	}
	token, err := s.findToken(ctx, found)
	if err != nil {
		return err
	}
	redact.Remember(token, basicLogin(token))
	if found.Repository != s.location.Repository || token != s.token {
		s.client = s.newClient(found, token)
	}
	s.location = found
	s.token = token
	return nil
}

func (s *site) newClient(at location, token string) forge.Forge {
	client := forge.NewHTTPClient()
	client.Transport = refusalWatcher{client.Transport, &s.wasRefused}
	if at.kind == config.GitHub {
		return github.New(at.Repository, token, client)
	}
	return gitea.New(at.Repository, token, client)
}

// refusalWatcher notes each answer that another token or another remote might mend.
type refusalWatcher struct {
	next       http.RoundTripper
	wasRefused *atomic.Bool
}

func (w refusalWatcher) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound: // a forge hides what a token may not see
		w.wasRefused.Store(true)
	}
	return response, nil
}
