package access

import (
	"context"
	"slices"

	"crux/internal/config"
	"crux/internal/environ"
)

// TokenVariables returns the variables that may hold a forge's token. Without forge.kind, those of every kind
// count, since to tell the kind may take the network.
func TokenVariables(cfg config.Forge) []string {
	var names []string
	if cfg.Kind != config.Gitea {
		names = slices.Concat(names, githubVariables, enterpriseVariables)
	}
	if cfg.Kind != config.GitHub {
		names = slices.Concat(names, giteaVariables, forgejoVariables, codebergVariables)
	}
	if name := cfg.TokenVariable(); name != "" {
		names = append(names, name)
	}
	return names
}

// Withhold keeps a team's token from all that this process starts from now on, if the team uses a forge.
func Withhold(ctx context.Context, cfg *config.Config) {
	if cfg.Work.UsesForge() {
		environ.Withhold(TokenVariables(cfg.Work.Forge)...)
		WithholdFound(ctx, cfg)
	}
}

// WithholdFound withholds the token itself, since one from a CLI's sign-in may be in a variable of any name. It uses no network.
func WithholdFound(ctx context.Context, cfg *config.Config) {
	s := &site{dir: cfg.Root, cfg: cfg.Work.Forge, env: environ.All()}
	if token, err := s.findTokenOffline(ctx); err == nil {
		environ.WithholdSecret(token)
	}
}
