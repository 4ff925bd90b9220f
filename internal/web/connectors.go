package web

import (
	"context"

	"crux/internal/catalog"
	"crux/internal/connector"
	"crux/internal/recon"
)

func wantsFresh(q *query) bool {
	return q.Has("fresh") && q.Get("fresh") != "0" && q.Get("fresh") != "false"
}

// scan asks no script of a project's, like `crux scan`.
func scan(ctx context.Context, fresh bool) ([]connector.Sighting, error) {
	scripts, _ := catalog.Active("") // the built-ins are there even if the user's folder cannot be read
	return append([]connector.Sighting{}, connector.Scan(ctx, scripts, fresh)...), ctx.Err()
}

type reconRequest struct {
	Connector string `json:"connector"`
	Semantic  bool   `json:"semantic"`
}

type reconResult struct {
	recon.Result
	SignInUnknown bool `json:"sign_in_unknown"`
}

func (s *Server) recon(ctx context.Context, request reconRequest) (reconResult, error) {
	script, err := s.options.Script(request.Connector)
	if err != nil {
		return reconResult{}, err
	}
	result, err := recon.Run(ctx, script, recon.Options{Dir: s.options.Dir, Semantic: request.Semantic})
	return reconResult{result, result.SignInUnknown}, err
}
