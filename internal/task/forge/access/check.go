package access

import (
	"context"
	"errors"

	"crux/internal/config"
	"crux/internal/task/forge"
)

// Check returns an *forge.Error if it is plain, without the network, that a project lacks its remote or a token.
func Check(ctx context.Context, dir string, cfg config.Forge, environ []string) error {
	s := &site{dir: dir, cfg: cfg, env: environ}
	_, err := s.findTokenOffline(ctx)
	return err
}

// findTokenOffline returns the token. If only the site can tell its kind, it returns a token for either.
func (s *site) findTokenOffline(ctx context.Context) (string, error) {
	at, err := s.locate(ctx)
	if err != nil {
		return "", err
	}
	if at.kind != "" {
		return s.findToken(ctx, at)
	}
	for _, kind := range []string{config.Gitea, config.GitHub} {
		at.kind = kind
		token, err := s.findToken(ctx, at)
		if _, isMissing := errors.AsType[*forge.Error](err); !isMissing || s.cfg.Token != "" {
			return token, err
		}
	}
	return "", &forge.Error{
		Cause: at.URL + " needs a token, and crux finds none",
		Fix:   "export GITEA_TOKEN or GH_ENTERPRISE_TOKEN and run `crux up` in that shell, or sign in with tea or gh",
	}
}
